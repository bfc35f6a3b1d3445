package dev.singleinstance.autoconfigure;

import dev.singleinstance.LockManager;
import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.LockStore;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Lazy;

/** The store and the lock manager. Their beans avoid the plain names, which an application may have used already. */
@AutoConfiguration
@EnableConfigurationProperties(LockProperties.class)
@ImportRuntimeHints(LockRuntimeHints.class)
public final class LockAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean(Timekeeper.class)
    SystemTimekeeper lockTimekeeper() {
        return new SystemTimekeeper();
    }

    @Bean
    @ConditionalOnMissingBean
    LockStore singleInstanceLockStore(
            LockProperties properties, Timekeeper time, ConfigurableListableBeanFactory beans) {
        return StoreChoice.create(properties, time, beans);
    }

    @Bean
    StoreLifecycle lockStoreLifecycle(LockStore store, ApplicationContext context) {
        return new StoreLifecycle(store, context);
    }

    /** Lazy, so that only the SQL store and steps ask for it. Boot 4 without JDBC lacks the other annotation, which Java then ignores. */
    @Bean
    @Lazy
    @DependsOnDatabaseInitialization
    DatabaseMigrations lockStoreMigrations() {
        return new DatabaseMigrations();
    }

    @Bean
    StoreCalls lockStoreCalls(LockStore store, Timekeeper time, LockProperties properties) {
        return new StoreCalls(store, time.real(), properties.timeout());
    }

    @Bean
    LeaseManager lockLeaseManager(StoreCalls calls, Timekeeper time, LockProperties properties) {
        return new LeaseManager(
                calls,
                time.real(),
                LockProperties.setting("ttl", properties.ttl()).ttl(),
                properties.instance());
    }

    @Bean
    @ConditionalOnMissingBean
    LockManager singleInstanceLockManager(LeaseManager leases) {
        return leases.forApplication();
    }

    @Bean
    static RefreshedJobBeans lockRefreshedJobBeans(ConfigurableListableBeanFactory beans) {
        return new RefreshedJobBeans(beans);
    }
}
