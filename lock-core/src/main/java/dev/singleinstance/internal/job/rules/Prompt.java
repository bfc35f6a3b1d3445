package dev.singleinstance.internal.job.rules;

import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RunRequest;
import java.time.Duration;
import java.time.Instant;

/** Why the rules are asked. */
public sealed interface Prompt {

    /**
     * A firing has reached the job's method.
     *
     * @param runId marks this firing's run in the record, so that it can tell its own write from a peer's
     * @param canWait whether it can be started later if it is skipped now
     * @param hasThrown whether an outer aspect, such as Spring Retry, is calling again after a failure
     * @param satOut how many firings before it were skipped for a wrong clock while the record stood still
     * @param waited since it reached the method or, for one that is {@link Waiting}, since it was first skipped
     */
    record Call(
            String runId,
            String instance,
            PlannedRun planned,
            RunRequest request,
            boolean canWait,
            boolean hasThrown,
            int satOut,
            Duration waited)
            implements Prompt {}

    /**
     * A firing is waiting, because the lock was busy or the store did not answer.
     *
     * @param inRecord whether its tick has been seen among the record's waiting ticks
     */
    record Waiting(Call call, Instant since, boolean inRecord) implements Prompt {}

    /**
     * The routine check of a job, once per ttl, or of a key or a shard that the index has offered.
     *
     * @param announced whether this instance has already written its present schedule to the record
     */
    record Check(boolean announced) implements Prompt {}

    /** The shards of the job's open tick may have to be given that tick, or summed up. */
    record ReviewShards() implements Prompt {}
}
