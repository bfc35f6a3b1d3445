package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Hears what happens to jobs. It is called on threads that other jobs need, and must not block or throw. */
public interface JobListener {

    default void declared(JobStatus job) {}

    /** For cron ticks only, since no other trigger names the instant at which a run should start. */
    default void started(String job, Duration lateness) {}

    /** Before its method is called. */
    default void began(Run run) {}

    default void stepCommitted(Run run) {}

    default void ended(RunDetails details) {}

    /** The store no longer has a record that this instance had seen. */
    default void dataLost(String job) {}

    /** For each run that ends on this instance or is found abandoned by it. The trace id is empty if it is unknown. */
    default void recorded(JobId id, RecordedRun run, @Nullable Throwable failure, String traceId) {}

    /** On one instance of the fleet. */
    default void missed(JobId id, MissedTicks missed) {}
}
