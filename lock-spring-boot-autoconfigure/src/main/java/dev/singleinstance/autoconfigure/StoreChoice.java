package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.declaration.Setting;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.memory.MemoryStore;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/** Makes the store that {@code lock.store} names, or else the one of the starter on the class path. */
final class StoreChoice {

    /** The only content of lock-spring-boot-starter-jdbc. A DataSource is no sign, since most applications have one. */
    static final String JDBC_STARTER = "META-INF/single-instance/jdbc-starter";

    private static final String REDIS = "org.springframework.data.redis.connection.RedisConnectionFactory";

    private StoreChoice() {}

    static LockStore create(LockProperties properties, Timekeeper time, ConfigurableListableBeanFactory beans) {
        ClassLoader loader = beans.getBeanClassLoader();
        Setting store = LockProperties.setting(
                "store", Objects.requireNonNullElseGet(properties.store(), () -> byDefault(loader)));
        // Checked for every store, so that a test on memory finds the mistake.
        String prefix = properties.prefix();
        return switch (store.text().strip().toLowerCase(Locale.ROOT)) {
            case "redis" -> {
                if (!ClassUtils.isPresent(REDIS, loader)) {
                    throw store.invalid(
                            "needs Spring Data Redis on the class path", "Depend on lock-spring-boot-starter.");
                }
                yield RedisStoreFactory.create(properties, prefix, time, beans);
            }
            case "jdbc" -> {
                if (!ClassUtils.isPresent("org.springframework.boot.jdbc.DataSourceUnwrapper", loader)) {
                    throw store.invalid(
                            "needs Boot's JDBC support on the class path", "Depend on lock-spring-boot-starter-jdbc.");
                }
                yield JdbcStoreFactory.create(properties, prefix, time, beans);
            }
            case "etcd" -> {
                if (!ClassUtils.isPresent("io.etcd.jetcd.api.KVGrpc", loader)) {
                    throw store.invalid(
                            "needs jetcd on the class path", "Add the dependency io.etcd:jetcd-core:0.8.5.");
                }
                yield EtcdStoreFactory.create(properties, prefix, time, beans);
            }
            case "memory" -> new MemoryStore(time);
            default -> throw store.invalid("is not a store", "Use redis, jdbc or etcd, or memory for tests.");
        };
    }

    /** With both, either dependency may be the new one, and a guess could split a fleet in the middle of a deploy. */
    private static String byDefault(@Nullable ClassLoader loader) {
        if (!new ClassPathResource(JDBC_STARTER, loader).exists()) {
            return "redis";
        }
        if (ClassUtils.isPresent(REDIS, loader)) {
            throw new SetupException(
                    "Property lock.store is not set, and both lock-spring-boot-starter-jdbc and Spring Data Redis are on the class path. "
                            + "Instances on different stores would each run every tick.",
                    "Set lock.store to jdbc or redis. If the application is deployed already, name the store that it uses now.");
        }
        return "jdbc";
    }
}
