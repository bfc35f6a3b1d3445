package dev.singleinstance.internal.job;

import java.time.Duration;
import java.time.Instant;

/** What a job's record says about a firing. */
enum Decision {
    DUE,

    /** This tick or a newer one has started, or the fixed delay has not passed. */
    TAKEN,

    PAUSED,

    /** The record is further ahead than clocks may differ, so some clock is wrong. */
    AHEAD;

    static Decision of(JobRecord record, Firing firing, Instant now, Duration maxSkew) {
        if (record.isPaused() && !firing.isDirect()) {
            return PAUSED;
        }
        if (record.isNewestRun(firing)) {
            // A retry must not bring back a run that an operator or its maxRuntime has stopped.
            return record.newest().orElseThrow().wasStopped() ? TAKEN : DUE;
        }
        if (firing.repeats().isPresent()) {
            return record.abandoned().filter(firing.repeats().get()::isSameAs).isPresent() ? DUE : TAKEN;
        }
        // It may have waited for the scheduler while the job ran, or was paused and resumed.
        if (firing.isCatchUp()
                && record.accountedUntil()
                        .filter(firing.tick().orElseThrow()::isAfter)
                        .isEmpty()) {
            return TAKEN;
        }
        Trigger trigger = firing.trigger();
        Instant mark = record.mark(trigger).orElse(null);
        if (!trigger.repeats() || mark == null) {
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
