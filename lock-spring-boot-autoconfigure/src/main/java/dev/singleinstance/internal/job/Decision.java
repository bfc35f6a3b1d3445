package dev.singleinstance.internal.job;

import java.time.Duration;
import java.time.Instant;

/** What a job's record says about a firing. */
enum Decision {
    DUE,

    /** This tick or a newer one has started, or the fixed delay has not passed. */
    TAKEN,

    /** The record is further ahead than clocks may differ, so some clock is wrong. */
    AHEAD;

    static Decision of(JobRecord record, Firing firing, Instant now, Duration maxSkew) {
        Trigger trigger = firing.trigger();
        Instant mark = record.mark(trigger).orElse(null);
        if (!trigger.repeats() || mark == null || record.isNewestRun(firing)) {
            return DUE;
        }
        boolean due = firing.tick()
                .map(tick -> tick.isAfter(mark))
                .orElseGet(() -> Duration.between(mark, now).compareTo(trigger.interval()) >= 0);
        if (due) {
            return DUE;
        }
        return Duration.between(now, mark).compareTo(maxSkew) > 0 ? AHEAD : TAKEN;
    }
}
