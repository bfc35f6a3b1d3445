package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.declaration.Setting;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.etcd.EtcdSettings;
import dev.singleinstance.internal.store.etcd.EtcdStore;
import io.grpc.netty.GrpcSslContexts;
import io.netty.handler.ssl.SslContext;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.SslManagerBundle;
import org.springframework.util.StringUtils;

/** Makes the etcd store from {@code lock.etcd.*}. Loaded only when etcd is chosen. */
final class EtcdStoreFactory {

    private static final int DEFAULT_PORT = 2379;
    private static final String EXAMPLE =
            "List the members, as in lock.etcd.endpoints=http://etcd-1:2379,http://etcd-2:2379.";

    private EtcdStoreFactory() {}

    static LockStore create(LockProperties properties, String prefix, Timekeeper time, BeanFactory beans) {
        LockProperties.Etcd etcd = properties.etcd();
        String bundle = Objects.requireNonNullElse(etcd.ssl().bundle(), "").strip();
        List<URI> endpoints = etcd.endpoints().stream()
                .filter(StringUtils::hasText)
                .map(text -> endpoint(text.strip(), !bundle.isEmpty()))
                .toList();
        if (endpoints.isEmpty()) {
            throw new SetupException("Property lock.store is 'etcd', but lock.etcd.endpoints is not set.", EXAMPLE);
        }
        String user = Objects.requireNonNullElse(etcd.username(), "").strip();
        String password = Objects.requireNonNullElse(etcd.password(), "");
        if (user.isEmpty() != password.isEmpty()) {
            throw new SetupException(
                    "Only one of lock.etcd.username and lock.etcd.password is set.", "Set both, or neither.");
        }
        SslBundles bundles = beans.getBeanProvider(SslBundles.class).getIfAvailable(DefaultSslBundleRegistry::new);
        Optional<SslContext> tls = bundle.isEmpty() ? Optional.empty() : Optional.of(tls(bundle, bundles));
        EtcdStore store =
                new EtcdStore(new EtcdSettings(endpoints, tls, user, password), prefix, properties.timeout(), time);
        if (tls.isPresent()) {
            bundles.addBundleUpdateHandler(bundle, updated -> store.useTls(tls(bundle, bundles)));
        }
        return store;
    }

    private static URI endpoint(String text, boolean hasBundle) {
        if (text.contains("@")) {
            throw new SetupException(
                    "Property lock.etcd.endpoints has credentials in an address.",
                    "Move them to lock.etcd.username and lock.etcd.password.");
        }
        Setting setting = LockProperties.setting("etcd.endpoints", text);
        try {
            URI given = new URI(text.contains("://") ? text : (hasBundle ? "https://" : "http://") + text)
                    .parseServerAuthority();
            String scheme = given.getScheme().toLowerCase(Locale.ROOT);
            if (given.getHost() == null
                    || given.getPort() > 65_535
                    || !(scheme.equals("http") || scheme.equals("https"))) {
                throw setting.invalid("is not an http or https address", EXAMPLE);
            }
            if (hasBundle && scheme.equals("http")) {
                throw setting.invalid("would not use the TLS that lock.etcd.ssl.bundle asks for", "Write https://.");
            }
            return new URI(
                    scheme,
                    null,
                    given.getHost(),
                    given.getPort() < 0 ? DEFAULT_PORT : given.getPort(),
                    null,
                    null,
                    null);
        } catch (URISyntaxException e) {
            throw setting.invalid("is not an address (" + e.getReason() + ")", EXAMPLE);
        }
    }

    private static SslContext tls(String bundle, SslBundles bundles) {
        try {
            SslManagerBundle managers = bundles.getBundle(bundle).getManagers();
            return GrpcSslContexts.forClient()
                    .keyManager(managers.getKeyManagerFactory())
                    .trustManager(managers.getTrustManagerFactory())
                    .build();
        } catch (NoSuchSslBundleException | SSLException e) {
            throw LockProperties.setting("etcd.ssl.bundle", bundle)
                    .invalid(
                            "cannot be used (" + e.getMessage() + ")",
                            "Name a bundle that is defined under spring.ssl.bundle.");
        }
    }
}
