package dev.singleinstance;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * An application event that says how a firing ended. A firing is one instance's attempt at a tick, so it may be a run
 * or a skip. Receive it with {@code @EventListener}.
 *
 * <p>Events are published in order, on a background thread, and only on one instance: the one that had the firing or,
 * for an abandoned run, the one that noticed it. A firing that is skipped and then starts late has two. While 10,000
 * events wait for slow listeners, further ones are dropped with a warning.
 *
 * @param job the job's name
 * @param outcome how the firing ended
 * @param instance the instance that ran it or skipped it
 * @param scheduledAt the tick, as in {@link LockContext#scheduledAt()}
 * @param duration how long it ran; empty for a skip and for an abandoned run
 * @param failure what the job threw, or how the store failed
 */
public record JobRunEvent(
        String job,
        Outcome outcome,
        String instance,
        Optional<Instant> scheduledAt,
        Optional<Duration> duration,
        Optional<Throwable> failure) {

    /** How a firing ended. */
    public enum Outcome {

        /** The method returned while it held its lease. */
        SUCCEEDED,

        /** The method threw while it held its lease. */
        FAILED,

        /** The run lost its lease or was stopped, whatever the method then did. */
        LOST,

        /** The run's instance died, was shut down or lost touch with the store before it could record an outcome. */
        ABANDONED,

        /**
         * This tick or a newer one has already started, usually on another instance; or the fixed delay has not passed.
         */
        SKIPPED_TAKEN,

        /**
         * The lock is held: by another instance that is starting this tick, or by an earlier run that is still going.
         */
        SKIPPED_BUSY,

        /** The job is paused. */
        SKIPPED_PAUSED,

        /**
         * Some clock is wrong: the job's record is more than {@code lock.max-clock-skew} ahead of this instance's
         * clock.
         */
        SKIPPED_CLOCK,

        /** This instance is shutting down. */
        SKIPPED_SHUTDOWN,

        /** The store failed or did not answer, or the job's record in it is unreadable. */
        STORE_FAILURE
    }
}
