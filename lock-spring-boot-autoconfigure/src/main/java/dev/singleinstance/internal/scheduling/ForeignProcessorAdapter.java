package dev.singleinstance.internal.scheduling;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/**
 * Gives ticks to the tasks of a {@code @Scheduled} processor that the application has made itself, by treating them all
 * as registered by hand. It must be the last configurer, since another may set the scheduler.
 */
public final class ForeignProcessorAdapter implements SchedulingConfigurer {

    private final ObjectProvider<Timekeeper> time;

    private final ObjectProvider<JobLookup> jobs;

    public ForeignProcessorAdapter(ObjectProvider<Timekeeper> time, ObjectProvider<JobLookup> jobs) {
        this.time = time;

        this.jobs = jobs;
    }

    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
        if (registrar instanceof GuardedRegistrar
                || jobs.getObject().registry().all().isEmpty()) {
            return;
        }
        TaskScheduler scheduler = registrar.getScheduler();
        if (scheduler == null) {
            throw new SetupException(
                    "A SchedulingConfigurer has removed the scheduler, from which @SingleInstance learns each tick.",
                    "Do not pass null to ScheduledTaskRegistrar.setScheduler.");
        }
        registrar.setTaskScheduler(new TickingScheduler(scheduler, time::getObject));
    }
}
