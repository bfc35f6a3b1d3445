package dev.singleinstance.autoconfigure;

import static java.util.stream.Collectors.joining;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.declaration.Setting;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.internal.store.row.RowLockStore;
import dev.singleinstance.spi.RowStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/** Makes the store that {@code lock.store} names, or else the one of the starter on the class path. */
final class StoreChoice {

    /** The only content of lock-spring-boot-starter-jdbc. A DataSource is no sign, since most applications have one. */
    static final String JDBC_STARTER = "META-INF/single-instance/jdbc-starter";

    static final String JDBC = "org.springframework.boot.jdbc.DataSourceUnwrapper";
    static final String ETCD = "io.etcd.jetcd.api.KVGrpc";
    static final String REDIS = "org.springframework.data.redis.connection.RedisConnectionFactory";

    private StoreChoice() {}

    static LockStore create(LockProperties properties, Timekeeper time, ConfigurableListableBeanFactory beans) {
        ClassLoader loader = beans.getBeanClassLoader();
        Map<String, String> rowStores = rowStoresIn(beans);
        Setting store = LockProperties.setting(
                "store",
                Objects.requireNonNullElseGet(properties.store(), () -> byDefault(loader, rowStores.keySet())));
        // Checked for every store, so that a test on memory finds the mistake.
        String prefix = properties.prefix();
        String name = store.text().strip().toLowerCase(Locale.ROOT);
        String bean = rowStores.get(name);
        if (bean != null) {
            return new RowLockStore(beans.getBean(bean, RowStore.class), prefix, properties.timeout(), time);
        }
        return switch (name) {
            case "redis" -> {
                if (!ClassUtils.isPresent(REDIS, loader)) {
                    throw store.invalid(
                            "needs Spring Data Redis on the class path", "Depend on lock-spring-boot-starter.");
                }
                yield RedisStoreFactory.create(properties, prefix, time, beans);
            }
            case "jdbc" -> {
                if (!ClassUtils.isPresent(JDBC, loader)) {
                    throw store.invalid(
                            "needs Boot's JDBC support on the class path", "Depend on lock-spring-boot-starter-jdbc.");
                }
                yield JdbcStoreFactory.create(properties, prefix, time, beans);
            }
            case "etcd" -> {
                if (!ClassUtils.isPresent(ETCD, loader)) {
                    throw store.invalid(
                            "needs jetcd on the class path", "Add the dependency io.etcd:jetcd-core:0.8.5.");
                }
                yield EtcdStoreFactory.create(properties, prefix, time, beans);
            }
            case "memory" -> new MemoryStore(time);
            case "mongodb" -> throw store.invalid("needs its starter", "Depend on lock-spring-boot-starter-mongodb.");
            default ->
                throw store.invalid(
                        "is not a store",
                        "Use "
                                + rowStores.keySet().stream()
                                        .map(own -> own + ", ")
                                        .collect(joining()) + "redis, jdbc or etcd, or memory for tests.");
        };
    }

    /** The names of the beans, by the names of their stores. The bean {@code mongodbRowStore} is the store {@code mongodb}. */
    private static Map<String, String> rowStoresIn(ConfigurableListableBeanFactory beans) {
        Map<String, String> stores = new TreeMap<>();
        for (String bean : BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, RowStore.class, true, false)) {
            stores.put(bean.toLowerCase(Locale.ROOT).replaceFirst("(?<=.)rowstore$", ""), bean);
        }
        return stores;
    }

    /** With several, any may be the new one, and a guess could split a fleet in the middle of a deploy. */
    private static String byDefault(@Nullable ClassLoader loader, Set<String> rowStores) {
        List<String> stores = new ArrayList<>(rowStores);
        if (new ClassPathResource(JDBC_STARTER, loader).exists()) {
            stores.add("jdbc");
        }
        if (stores.isEmpty() || ClassUtils.isPresent(REDIS, loader)) {
            stores.add("redis");
        }
        if (stores.size() > 1) {
            throw new SetupException(
                    "Property lock.store is not set, and the application has what it takes for "
                            + String.join(" and for ", stores)
                            + ". Instances on different stores would each run every tick.",
                    "Set lock.store to " + String.join(" or ", stores)
                            + ". If the application is deployed already, name the store that it uses now.");
        }
        return stores.get(0);
    }
}
