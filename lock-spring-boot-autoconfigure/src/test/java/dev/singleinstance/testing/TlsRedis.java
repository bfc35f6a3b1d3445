package dev.singleinstance.testing;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.stream.Stream;

/** A server with a TLS port that demands a client certificate. */
public final class TlsRedis implements AutoCloseable {

    private final SelfSigned identity = new SelfSigned();
    private final int port = Ports.free();
    private final RedisServer server;

    public TlsRedis() throws IOException, GeneralSecurityException {
        String certificate = identity.certificate().toString();
        // The embedded Redis is built without TLS.
        server = RedisServer.start(
                ServerBuild.REDIS_8_8,
                "--tls-port",
                Integer.toString(port),
                "--tls-cert-file",
                certificate,
                "--tls-key-file",
                identity.key().toString(),
                "--tls-ca-cert-file",
                certificate);
    }

    /** What an application sets to use this server. */
    public String[] properties() {
        return propertiesTrusting(this);
    }

    /** The same, but the application trusts only the given server's certificate. */
    public String[] propertiesTrusting(TlsRedis trusted) {
        return Stream.concat(
                        Stream.of(
                                "spring.data.redis.host=" + RedisServer.HOST,
                                "spring.data.redis.port=" + port,
                                "spring.data.redis.ssl.bundle=test"),
                        identity.bundleTrusting(trusted.identity).stream())
                .toArray(String[]::new);
    }

    @Override
    public void close() {
        server.close();
        identity.close();
    }
}
