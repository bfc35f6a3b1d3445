package dev.singleinstance.test;

import dev.singleinstance.JobScheduler;
import dev.singleinstance.autoconfigure.JobAutoConfiguration;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.memory.MemoryStore;
import java.time.Clock;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Primary;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.scheduling.annotation.SchedulingConfigurer;

/** The tester, and what puts the application on its clock. Only {@link AutoConfigureJobTester} brings it in. */
@AutoConfiguration(after = JobAutoConfiguration.class)
final class JobTesterAutoConfiguration {

    private static final String CLOCK = "jobTesterClock";

    @Bean
    @Lazy(false)
    Tester jobTester(
            TestTime time, ManualScheduler.Tasks tasks, JobEngine jobs, JobScheduler scheduler, LockStore store) {
        return new Tester(time, tasks, jobs, scheduler, (MemoryStore) store);
    }

    /** In the zone of the application's own clock, if it has one. */
    @Bean(CLOCK)
    @Primary
    Clock jobTesterClock(TestTime time, ConfigurableListableBeanFactory beans) {
        List<String> own = otherClocks(beans);
        return time.clock(
                own.size() == 1 ? beans.getBean(own.get(0), Clock.class).getZone() : ZoneId.systemDefault());
    }

    @Bean
    static BeanFactoryPostProcessor jobTesterOnlyPrimaryClock() {
        return beans -> otherClocks(beans).stream()
                .filter(beans::containsBeanDefinition)
                .forEach(name -> beans.getBeanDefinition(name).setPrimary(false));
    }

    @Bean
    static AsyncJobs jobTesterAsyncJobs(ObjectProvider<TestTime> time) {
        return new AsyncJobs(time);
    }

    @Bean
    ManualScheduler.Tasks jobTesterTasks() {
        return new ManualScheduler.Tasks();
    }

    /** Before the application's configurers, which may schedule at once. */
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    SchedulingConfigurer jobTesterFirstConfigurer(
            TestTime time, ManualScheduler.Tasks tasks, ObjectProvider<TaskDecorator> decorators) {
        return registrar -> registrar.setTaskScheduler(new ManualScheduler(
                time,
                tasks,
                new CompositeTaskDecorator(decorators.orderedStream().toList())));
    }

    /** And after them, since they may set a scheduler of their own. */
    @Bean
    SchedulingConfigurer jobTesterLastConfigurer(
            TestTime time, ManualScheduler.Tasks tasks, ObjectProvider<TaskDecorator> decorators) {
        return jobTesterFirstConfigurer(time, tasks, decorators);
    }

    private static List<String> otherClocks(ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanNamesForType(Clock.class, true, false))
                .filter(name -> !name.equals(CLOCK))
                .toList();
    }
}
