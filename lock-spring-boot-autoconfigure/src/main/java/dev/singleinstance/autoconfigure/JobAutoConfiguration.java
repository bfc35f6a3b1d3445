package dev.singleinstance.autoconfigure;

import dev.singleinstance.JobScheduler;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.aspect.AspectAdvisor;
import dev.singleinstance.internal.aspect.SingleInstanceAspect;
import dev.singleinstance.internal.aspect.ThreadLockContext;
import dev.singleinstance.internal.aspect.WithLockAspect;
import dev.singleinstance.internal.declaration.JobMethods;
import dev.singleinstance.internal.declaration.JobOverrides;
import dev.singleinstance.internal.declaration.LockMethods;
import dev.singleinstance.internal.handle.JobHandles;
import dev.singleinstance.internal.handle.ManualRuns;
import dev.singleinstance.internal.job.rules.FleetSettings;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.EventRelay;
import dev.singleinstance.internal.scheduling.ProcessorSwap;
import dev.singleinstance.internal.scheduling.StoredSchedules;
import dev.singleinstance.internal.startup.ContextChecks;
import dev.singleinstance.internal.startup.StartupChecks;
import dev.singleinstance.internal.startup.TaskCalls;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.jdbc.JdbcStore;
import dev.singleinstance.internal.transaction.CommitCheckInstaller;
import dev.singleinstance.internal.transaction.ScheduleWriter;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.util.function.SingletonSupplier;

/** The annotations: their aspects, their start-up checks and the link to Spring's scheduling. */
@AutoConfiguration(after = LockAutoConfiguration.class)
@ConditionalOnBean(LeaseManager.class)
public final class JobAutoConfiguration {

    @Bean
    static ProcessorSwap lockProcessorSwap() {
        return new ProcessorSwap();
    }

    @Bean
    static StartupChecks lockStartupChecks(
            ConfigurableListableBeanFactory beans, ObjectProvider<JobMethods> jobs, ObjectProvider<LockMethods> locks) {
        return new StartupChecks(beans, jobs, locks);
    }

    @Bean
    static ContextChecks lockContextChecks() {
        return new ContextChecks();
    }

    @Bean
    static TaskCalls lockTaskCalls(ConfigurableListableBeanFactory beans, ObjectProvider<JobMethods> jobs) {
        return new TaskCalls(beans, jobs);
    }

    /** Eager under lazy initialisation too, so that a bad property stops start-up and not the first tick. */
    @Bean
    @Lazy(false)
    JobEngine lockJobs(
            LeaseManager leases,
            StoreCalls calls,
            Timekeeper time,
            LockProperties properties,
            ApplicationContext context) {
        JobEngine jobs = new JobEngine(
                leases,
                calls,
                time,
                new FleetSettings(
                        leases.defaultTtl(),
                        LockProperties.setting("max-clock-skew", properties.maxClockSkew())
                                .positiveDuration(),
                        properties.workers(),
                        properties.steps().retentionTime(),
                        context.getEnvironment()
                                // What Boot calls an application without a name.
                                .getProperty("spring.application.name", "application")
                                .strip(),
                        !Binder.get(context.getEnvironment())
                                .bind("lock.key-prefix", String.class)
                                .isBound(),
                        time.isManual(),
                        StoredSchedules::parse));
        jobs.registry().addListener(new EventRelay(context, time));
        return jobs;
    }

    @Bean
    JobLifecycle lockJobLifecycle(
            JobEngine jobs, LockProperties properties, Timekeeper time, ApplicationContext context) {
        return new JobLifecycle(
                jobs,
                LockProperties.setting("shutdown-timeout", properties.shutdownTimeout())
                        .duration(),
                time,
                context);
    }

    @Bean
    JobMethods lockJobMethods(
            Environment environment,
            ConfigurableListableBeanFactory beans,
            LockProperties properties,
            ObjectProvider<JobEngine> jobs,
            ObjectProvider<Timekeeper> time,
            ObjectProvider<TaskDecorator> decorators) {
        return new JobMethods(
                environment,
                beans,
                new JobOverrides(properties.jobs(), properties.defaults()),
                SingletonSupplier.of(jobs::getObject),
                SingletonSupplier.of(time::getObject),
                SingletonSupplier.of(() ->
                        new CompositeTaskDecorator(decorators.orderedStream().toList())));
    }

    @Bean
    ManualRuns lockManualRuns(
            JobMethods methods,
            JobEngine jobs,
            Timekeeper time,
            ConfigurableListableBeanFactory beans,
            LockProperties properties) {
        return new ManualRuns(
                methods,
                jobs,
                time,
                new EmbeddedValueResolver(beans),
                properties.steps().retentionTime());
    }

    @Bean
    JobScheduler singleInstanceJobScheduler(
            JobEngine jobs,
            ManualRuns runs,
            StartupChecks checks,
            Timekeeper time,
            LockProperties properties,
            JobMethods methods,
            LockStore store,
            ConfigurableListableBeanFactory beans) {
        ScheduleWriter.Joiner joiner = store instanceof JdbcStore sql
                ? JdbcStoreFactory.joiner(sql, properties, beans)
                : ScheduleWriter.Joiner.NONE;
        return new JobHandles(
                jobs,
                runs,
                checks,
                time,
                properties.steps().retentionTime(),
                methods,
                new ScheduleWriter(jobs.keys(), joiner));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor singleInstanceAdvisor(
            ObjectProvider<JobMethods> jobs,
            ObjectProvider<Timekeeper> time,
            ObjectProvider<ObservationRegistry> observations) {
        return AspectAdvisor.of(
                method -> method.annotation(SingleInstance.class).isPresent(),
                SingleInstanceAspect.class,
                () -> new SingleInstanceAspect(
                        jobs.getObject(), time.getObject(), observations.getIfUnique(() -> ObservationRegistry.NOOP)));
    }

    @Bean
    static CommitCheckInstaller lockCommitCheckInstaller(ConfigurableListableBeanFactory beans) {
        return new CommitCheckInstaller(beans);
    }

    @Bean
    LockMethods lockWithLockMethods(Environment environment) {
        return new LockMethods(environment);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor withLockAdvisor(
            ObjectProvider<LockMethods> methods, ObjectProvider<LockManager> locks, ObjectProvider<Timekeeper> time) {
        return AspectAdvisor.of(
                method -> !method.locks().isEmpty(),
                WithLockAspect.class,
                () -> new WithLockAspect(methods.getObject(), locks.getObject(), time.getObject()));
    }

    @Bean
    @ConditionalOnMissingBean
    LockContext singleInstanceLockContext() {
        return new ThreadLockContext();
    }
}
