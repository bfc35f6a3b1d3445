package dev.singleinstance.internal.job.rules;

import static dev.singleinstance.internal.job.schedule.Instants.isAfter;
import static dev.singleinstance.internal.job.schedule.Instants.later;
import static dev.singleinstance.internal.job.schedule.Instants.millis;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordDraft;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Puts a run back into a record that a failover of the store has turned back. */
public final class RepairRules {
    private RepairRules() {}

    /** Leaves out a run that was made while this instance's clock was wrong. */
    public static JobRecord withRun(JobRecord record, RecordedRun run, Instant now, Duration maxClockSkew) {
        Instant tick = requireNonNull(run.tick());
        return !tick.isAfter(now.plus(maxClockSkew)) && (forgotStart(record, run, tick) || forgotEnd(record, run, tick))
                ? record.with(next -> putIn(next, run, tick, now))
                : record;
    }

    private static boolean forgotStart(JobRecord record, RecordedRun run, Instant tick) {
        return isAfter(tick, record.newestTicks().get(run.trigger()))
                || (record.backlog() != null
                        && isCron(run)
                        && record.backlog().ticks().contains(tick));
    }

    private static boolean forgotEnd(JobRecord record, RecordedRun run, Instant tick) {
        return run.endedAs(Outcome.SUCCEEDED)
                && record.lastScheduled()
                        .filter(shown -> shown.trigger().equals(run.trigger())
                                && tick.equals(shown.tick())
                                && !follows(shown, run))
                        .filter(shown -> shown.isRunning()
                                ? shown.isSameAs(run) && !shown.evicted()
                                : (shown.wasCutOff() || shown.retryAt() != null)
                                        && record.running().isEmpty())
                        .isPresent();
    }

    private static void putIn(RecordDraft next, RecordedRun run, Instant tick, Instant now) {
        // Peers may have run later ticks that are forgotten too, so none before now may be caught up.
        next.since = next.revision == 0 ? millis(now) : next.since;
        next.setNewestTick(run.trigger(), later(tick, next.newestTicks.get(run.trigger())));
        next.backlog = next.backlog != null && isCron(run) ? next.backlog.without(tick) : next.backlog;
        // Do not put back a run that failed or was cut off a while ago. A peer may have repeated it successfully since,
        // and it would be owed again.
        Instant end = run.end();
        if (end == null || run.endedAs(Outcome.SUCCEEDED) || end.plusSeconds(5).isAfter(now)) {
            List<RecordedRun> known = new ArrayList<>(next.runs);
            known.removeIf(other -> other.id().equals(run.id()) || (other.isRunning() && !follows(other, run)));
            known.add(
                    (int) known.stream().takeWhile(other -> follows(other, run)).count(), run);
            next.runs = known.subList(0, Math.min(known.size(), JobRecord.RUNS_KEPT));
            next.lastSuccess = run.endedAs(Outcome.SUCCEEDED) ? end : next.lastSuccess;
            next.lastEnd = end == null ? next.lastEnd : later(end, next.lastEnd);
        }
    }

    /** Not by their starts, if that can be helped, since those may be from clocks that differ. */
    private static boolean follows(RecordedRun other, RecordedRun run) {
        if (!other.trigger().equals(run.trigger()) || other.tick() == null) {
            return other.startedAfter(run);
        }
        return other.tick().equals(run.tick())
                ? other.attempt() > run.attempt()
                : isAfter(other.tick(), run.tick()) || (other.isRunning() && other.startedAfter(run));
    }

    private static boolean isCron(RecordedRun run) {
        return run.trigger().equals(Trigger.CRON.key());
    }
}
