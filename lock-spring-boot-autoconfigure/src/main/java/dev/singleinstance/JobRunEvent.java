package dev.singleinstance;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Tells an {@code @EventListener} how a firing of a job ended. Events are published in order on a background thread, by the
 * instance that saw the firing end or found its run abandoned.
 *
 * @param job the job's name
 * @param outcome how the firing ended
 * @param instance the instance that ran it or skipped it
 * @param scheduledAt a cron's instant or the start of a fixed rate's window; otherwise empty
 * @param duration how long it ran; empty for a skip and for an abandoned run
 * @param failure what the job threw, or why the store could not be asked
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

        /** The run lost its lease, whatever the method then did. */
        LOST,

        /** The run's holder died, or was cut off or shut down, before it wrote an outcome. */
        ABANDONED,

        /** This tick or a newer one has started, or the fixed delay has not passed. */
        SKIPPED_TAKEN,

        /** The lock is held, by a peer that is taking this tick or by an earlier run. */
        SKIPPED_BUSY,

        /** The job is paused. */
        SKIPPED_PAUSED,

        /** The job's record is further ahead of this instance's clock than {@code lock.max-clock-skew}. */
        SKIPPED_CLOCK,

        /** This instance is shutting down. */
        SKIPPED_SHUTDOWN,

        /** The store could not be asked, or holds a record that cannot be read. */
        STORE_FAILURE
    }
}
