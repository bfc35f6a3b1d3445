package dev.singleinstance.internal.job;

import dev.singleinstance.JobRunEvent;
import java.time.Duration;

/** Hears what happens to jobs, on their own threads. It must not block or throw. */
public interface JobListener {

    default void declared(Job job) {}

    /** For cron ticks only, since no other trigger names the instant at which a run should start. */
    default void started(String job, Duration lateness) {}

    void ended(JobRunEvent event);
}
