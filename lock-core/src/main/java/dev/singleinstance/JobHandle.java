package dev.singleinstance;

import java.time.Instant;
import java.util.concurrent.CompletableFuture;

/**
 * Pauses one job or one key, stops its run, or runs it by hand. Get one from {@link JobScheduler}. The methods {@link #pause},
 * {@link #resume}, {@link #stop} and {@link #isPaused} wait for the store, and throw {@link LockStoreException} if it fails or does
 * not answer.
 */
public interface JobHandle {

    /**
     * Stops the job's scheduled runs on every instance, across restarts. A run in progress goes on, and so may a key or
     * a shard that is just starting.
     */
    void pause();

    /** Ends a pause, on every instance. */
    void resume();

    /** Whether it is paused now. A key is paused while its job is. */
    boolean isPaused();

    /**
     * Stops the run that is in progress, on whichever instance. Within 2 s it looks to that run like a lost lease
     * ({@link LossReason#REVOKED}), but its lock is kept until its method returns. Its tick is not started again, and later
     * ticks run as usual. This covers all shards of the tick and, on a keyed job's own handle, all keys that are running.
     *
     * @return false if no run was in progress
     */
    default boolean stop() {
        throw new UnsupportedOperationException("This JobHandle cannot stop a run");
    }

    /**
     * Calls the job's method on a background thread of this instance, whether or not the job is paused. The call takes
     * the lock and has no tick, so {@link LockContext#scheduledAt()} is empty.
     *
     * @return completes on a background thread with the outcome, which may be a skip or a failure. It completes
     *     exceptionally only if there is no outcome, as when an executor rejects an {@code @Async} method. Cancelling
     *     it does not stop the run
     * @throws IllegalStateException if the job's method takes arguments
     */
    CompletableFuture<JobRunEvent> runNow();

    /**
     * Runs the job by hand for one tick, whether or not that tick has run before. It works like {@link #runNow()}, but
     * {@link LockContext#scheduledAt()} returns the tick, and {@link JobSteps} skips the steps that the tick has
     * already committed. For a job with shards, this instance runs them all. After a change of schedule, it
     * still takes the ticks of the runs that the job's record holds.
     *
     * @throws IllegalArgumentException if the instant is in the future, is not a tick of the job, or is older than both
     *     {@code lock.steps.retention} and the job's {@code catchUpWithin}
     * @throws IllegalStateException if the job's method takes arguments
     * @throws LockStoreException if the store is needed to check the tick, and fails or does not answer
     */
    CompletableFuture<JobRunEvent> runTick(Instant tick);
}
