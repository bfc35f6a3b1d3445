package dev.singleinstance.internal.job;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobRunEvent.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Remembers the last run of each of a job's triggers on this instance. A failover of the store can lose the newest
 * writes to the record. This puts those runs back in, so that their ticks do not run twice.
 */
final class RunsHere {

    private final Map<String, RecordedRun> byTrigger = new ConcurrentHashMap<>(2);

    /** At its start, and again at its end. */
    void add(RecordedRun run) {
        if (run.tick() != null && !run.isDirect()) {
            byTrigger.put(run.trigger(), run);
        }
    }

    void replace(RecordedRun run, RecordedRun corrected) {
        byTrigger.replace(run.trigger(), run, corrected);
    }

    /** Leaves out a run that was made while this instance's clock was wrong. */
    JobRecord addTo(JobRecord stored, Instant now, Duration maxClockSkew) {
        JobRecord record = stored;
        for (RecordedRun run : byTrigger.values()) {
            Instant tick = requireNonNull(run.tick());
            if (!tick.isAfter(now.plus(maxClockSkew))
                    && (forgotStart(record, run, tick) || forgotEnd(record, run, tick))) {
                record = record.copy(next -> putIn(next, run, tick, now));
            }
        }
        return record;
    }

    private static boolean forgotStart(JobRecord record, RecordedRun run, Instant tick) {
        return Instants.isAfter(tick, record.newestTicks.get(run.trigger()))
                || (record.backlog != null
                        && isCron(run)
                        && record.backlog.ticks().contains(tick));
    }

    private static boolean forgotEnd(JobRecord record, RecordedRun run, Instant tick) {
        return run.endedAs(Outcome.SUCCEEDED)
                && record.lastScheduled()
                        .filter(shown -> shown.trigger().equals(run.trigger())
                                && tick.equals(shown.tick())
                                && !shown.startedAfter(run))
                        .filter(shown -> shown.isRunning()
                                ? shown.isSameAs(run) && !shown.evicted()
                                : (shown.wasCutOff() || shown.retryAt() != null)
                                        && record.running().isEmpty())
                        .isPresent();
    }

    private static void putIn(JobRecord next, RecordedRun run, Instant tick, Instant now) {
        next.corrected = true;
        // Peers may have run later ticks that are forgotten too, so none before now may be caught up.
        next.since = next.stored == null ? JobRecord.millis(now) : next.since;
        next.newestTicks = JobRecord.with(
                next.newestTicks, run.trigger(), Instants.later(tick, next.newestTicks.get(run.trigger())));
        next.backlog = next.backlog != null && isCron(run) ? next.backlog.without(tick) : next.backlog;
        // Do not put back a run that failed or was cut off a while ago. A peer may have repeated it successfully since,
        // and it would be owed again.
        Instant end = run.end();
        if (end == null || run.endedAs(Outcome.SUCCEEDED) || end.plusSeconds(5).isAfter(now)) {
            List<RecordedRun> known = new ArrayList<>(next.runs);
            known.removeIf(other -> other.id().equals(run.id()) || (other.isRunning() && !other.startedAfter(run)));
            known.add(
                    (int) known.stream()
                            .takeWhile(other -> other.startedAfter(run))
                            .count(),
                    run);
            next.runs = known.subList(0, Math.min(known.size(), JobRecord.RUNS_KEPT));
            next.lastSuccess = run.endedAs(Outcome.SUCCEEDED) ? end : next.lastSuccess;
            next.lastEnd = end == null ? next.lastEnd : Instants.later(end, next.lastEnd);
        }
    }

    private static boolean isCron(RecordedRun run) {
        return run.trigger().equals(Trigger.CRON.key());
    }
}
