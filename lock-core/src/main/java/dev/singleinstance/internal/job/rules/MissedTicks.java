package dev.singleinstance.internal.job.rules;

import java.time.Instant;

/** Ticks in a row that never ran, all for one cause. */
public record MissedTicks(Instant first, Instant last, long count, Cause cause) {

    public enum Cause {
        /** The instance that reports them was not up yet, and no other started them. */
        NOBODY_UP,
        RUN_IN_PROGRESS,
        PAUSED,
        /** They left the backlog, being older than {@code catchUpWithin}. */
        TOO_OLD,
        BACKLOG_FULL,
        /** A daily schedule was moved to a time of that day which had passed. */
        SCHEDULE_CHANGED,
        /** An instance was up. The store may have been down, the scheduler busy, or the lock held by other code. */
        UNKNOWN
    }
}
