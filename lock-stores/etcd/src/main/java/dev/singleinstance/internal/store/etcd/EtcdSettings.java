package dev.singleinstance.internal.store.etcd;

import io.netty.handler.ssl.SslContext;
import java.net.URI;
import java.util.List;
import java.util.Optional;

/**
 * How to reach etcd.
 *
 * @param tls used for the {@code https} endpoints
 * @param user empty if etcd asks for none
 */
public record EtcdSettings(List<URI> endpoints, Optional<SslContext> tls, String user, String password) {

    @Override
    public String toString() {
        return "etcd at " + endpoints;
    }
}
