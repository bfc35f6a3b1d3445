package dev.singleinstance.autoconfigure;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobSteps;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.steps.JdbcSteps;
import dev.singleinstance.internal.steps.MarkerScope;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.ReflectionUtils;

/** {@link JobSteps}. It follows the auto-configurations that make a transaction manager, on both of Boot's lines. */
@AutoConfiguration(
        after = JobAutoConfiguration.class,
        afterName = {
            "org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration",
            "org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration",
            "org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration",
            "org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration"
        })
@ConditionalOnClass(name = "org.springframework.jdbc.core.JdbcTemplate")
@ConditionalOnBean({JobEngine.class, DataSource.class, PlatformTransactionManager.class})
public final class StepsAutoConfiguration {

    private static final BeanChoice MANAGER = new BeanChoice(
            "steps.transaction-manager",
            PlatformTransactionManager.class,
            "transaction manager",
            "JobSteps needs",
            "Define a JDBC or JPA transaction manager.");

    /** Lazy, so that transaction managers that do not suit it stop only an application that injects it. */
    @Bean
    @Lazy
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    JobSteps singleInstanceJobSteps(LockProperties properties, Timekeeper time, ConfigurableListableBeanFactory beans) {
        DatabaseMigrations.runFirst(beans);
        String name = MANAGER.nameIn(beans, properties.steps().transactionManager());
        PlatformTransactionManager manager = beans.getBean(name, PlatformTransactionManager.class);
        Object target = Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(manager), manager);
        // The managers for JDBC, JPA and Hibernate each have this getter, but no type in common that declares it.
        Method getter = ReflectionUtils.findMethod(target.getClass(), "getDataSource");
        if (getter != null
                && target instanceof ConfigurableTransactionManager configurable
                && ReflectionUtils.invokeMethod(getter, target) instanceof DataSource dataSource) {
            return new JdbcSteps(
                    manager,
                    configurable,
                    dataSource,
                    properties.jdbc().tables(),
                    properties.prefix(),
                    Optional.ofNullable(beans.getBeanProvider(MarkerScope.class).getIfAvailable()),
                    properties.steps().retentionTime(),
                    time);
        }
        throw new SetupException(
                "JobSteps cannot write its markers through the transaction manager " + quote(name)
                        + ", which has no DataSource.",
                "Set lock.steps.transaction-manager to a JDBC or JPA transaction manager.");
    }
}
