package dev.singleinstance.internal.job.rules;

import static dev.singleinstance.internal.job.schedule.Instants.isAfter;
import static dev.singleinstance.internal.job.schedule.Instants.later;
import static java.util.Objects.requireNonNullElse;

import dev.singleinstance.internal.job.record.Backlog;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Instant;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Which ticks a {@link Backlog} lists. */
final class BacklogRules {
    private BacklogRules() {}

    /**
     * The record's backlog or, if it has none yet, an empty one. That starts no earlier than the last change of
     * schedule, since the schedule before it is no longer known.
     */
    static Backlog of(JobState state) {
        JobRecord record = state.record();
        if (record.backlog() != null) {
            return record.backlog();
        }
        Instant cron = record.progressOf(Trigger.CRON);
        Instant from = !state.id().isJob() && record.since() != null
                ? record.since()
                : cron == null || record.revision() == 0 ? state.now() : later(cron, record.since());
        return new Backlog(
                List.of(),
                from,
                Optional.ofNullable(record.schedule())
                        .or(state.triggers()::description)
                        .orElse(""));
    }

    /** Whether no older tick is owed. Cheap, since a firing asks. */
    static boolean isNext(JobState state, Instant tick) {
        Backlog backlog = of(state);
        return backlog.ticks().isEmpty()
                && (state.triggers().all().isEmpty() || state.isOwnSchedule(backlog.schedule()))
                && state.triggers()
                        .ticks(Trigger.CRON, backlog.listedUpTo(state.record()), tick.minusNanos(1))
                        .findFirst()
                        .isEmpty();
    }

    /**
     * Returns the record with its backlog brought up to date. Ticks that have come due are added, and so is
     * {@code fired}. Ticks older than {@code catchUpWithin} are dropped, and so are the oldest beyond the limit.
     */
    static JobRecord updated(JobState state, @Nullable Instant fired) {
        JobRecord record = state.record();
        Backlog old = of(state);
        Instant tooOld = state.now().minus(state.settings().catchUpWithin());
        Instant cron = record.progressOf(Trigger.CRON);
        String current = requireNonNullElse(record.schedule(), old.schedule());
        NavigableSet<Instant> owed = new TreeSet<>(old.ticks());
        Instant after = old.listedUpTo(record);
        Instant from = state.ticksOf(old.schedule())
                        .ticks(Trigger.CRON, after, tooOld)
                        .findFirst()
                        .isPresent()
                ? tooOld
                : old.from();
        after = later(after, tooOld);
        if (!state.isSameSchedule(current, old.schedule())) {
            // The old schedule's ticks stay owed, and the new one's begin at the change.
            Instant changed = requireNonNullElse(record.since(), state.now());
            owed.addAll(state.ticksOf(old.schedule()).newestCronTicks(Backlog.LIMIT, after, changed));
            after = later(after, changed);
            from = later(from, changed);
        }
        owed.addAll(state.ticksOf(current).newestCronTicks(Backlog.LIMIT, after, state.now()));
        if (isAfter(fired, cron)) {
            owed.add(fired);
        }
        Instant newest = owed.isEmpty() ? null : later(owed.last(), cron);
        owed.headSet(tooOld).clear();
        Backlog backlog = new Backlog(
                owed.stream().skip(Math.max(0, owed.size() - Backlog.LIMIT)).toList(), from, current);
        return backlog.equals(record.backlog())
                ? record
                : record.with(next -> {
                    next.backlog = backlog;
                    Optional.ofNullable(newest).ifPresent(tick -> next.setNewestTick(Trigger.CRON.key(), tick));
                });
    }
}
