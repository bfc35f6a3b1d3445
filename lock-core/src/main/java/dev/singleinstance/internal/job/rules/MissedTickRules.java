package dev.singleinstance.internal.job.rules;

import dev.singleinstance.internal.job.record.Backlog;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.MissedTicks.Cause;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.Instants;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares a record before and after a write, and lists the ticks that can no longer run because of it. Only one
 * instance can make a given write, so each missed tick is reported once in the fleet.
 *
 * @param before the record as it was
 */
public record MissedTickRules(JobState before, JobRecord after) {
    /** Each has to be worked out from its cron, so a longer gap is undercounted. */
    private static final int MOST_COUNTED = 1_000_000;

    /** Cheap, unlike {@link #list}. */
    public boolean any() {
        JobRecord old = before.record();
        if (after.backlog() == null
                && after.newestTicks().equals(old.newestTicks())
                && Objects.equals(after.since(), old.since())
                && Objects.equals(after.missedUpTo(), old.missedUpTo())) {
            return false;
        }
        return triggers().stream().anyMatch(trigger -> ticks(trigger).iterator().hasNext())
                || passedByChange().isPresent();
    }

    /** Takes the time at which this instance got the job. */
    public List<MissedTicks> list(Instant upSince) {
        List<MissedTicks> all = new ArrayList<>();
        List<RecordedRun> runs = after.runs();
        for (Trigger trigger : triggers()) {
            int others = all.size();
            ticks(trigger).limit(MOST_COUNTED).forEachOrdered(tick -> {
                Cause cause = causeOf(trigger, tick, runs, upSince);
                MissedTicks last =
                        all.size() > others && all.get(all.size() - 1).cause() == cause
                                ? all.remove(all.size() - 1)
                                : null;
                all.add(
                        last == null
                                ? new MissedTicks(tick, tick, 1, cause)
                                : new MissedTicks(last.first(), tick, last.count() + 1, cause));
            });
        }
        passedByChange().ifPresent(tick -> all.add(new MissedTicks(tick, tick, 1, Cause.SCHEDULE_CHANGED)));
        return all;
    }

    /**
     * The tick of a day that a change of a daily schedule leaves without a run: its old time has not come yet, and its
     * new time has passed. Instances that overwrite each other's schedule during a deploy report it only once.
     */
    private Optional<Instant> passedByChange() {
        JobRecord old = before.record();
        if (old.schedule() == null || after.schedule() == null || !changesSchedule()) {
            return Optional.empty();
        }
        boolean changesBack = old.earlierSchedules().contains(after.schedule());
        return schedule()
                .nextAfter(Instants.later(before.now(), old.progressOf(Trigger.CRON)))
                .flatMap(schedule()::dateOf)
                .filter(date -> old.runs().stream().noneMatch(run -> date.equals(run.date())))
                .flatMap(before.fleet().schedules().apply(after.schedule())::tickOn)
                .filter(tick -> !tick.isAfter(before.now())
                        && Instants.isAfter(tick, after.progressOf(Trigger.CRON))
                        && !(changesBack && Instants.isAfter(old.since(), tick)));
    }

    private boolean changesSchedule() {
        return !before.isSameSchedule(before.record().schedule(), after.schedule());
    }

    private List<Trigger> triggers() {
        return schedule().all().stream().map(ActiveTrigger::trigger).distinct().toList();
    }

    private ActiveTriggers schedule() {
        return before.ticksOf(before.record().schedule());
    }

    private boolean hasBacklog(Trigger trigger) {
        return before.settings().keepsBacklog() && trigger.equals(Trigger.CRON);
    }

    private Stream<Instant> ticks(Trigger trigger) {
        if (before.id().isKey()
                && IndexRules.of(before) instanceof KeyRules key
                && key.once().isPresent()) {
            // A once that is too old is marked as taken without running. So it was missed if this write marks it and
            // records no run for it.
            Stream<Instant> once = key
                    .pendingOnce()
                    .filter(at -> at.equals(after.progressOf(trigger))
                            && after.lastScheduled()
                                    .map(RecordedRun::tick)
                                    .filter(at::equals)
                                    .isEmpty())
                    .stream();
            return hasBacklog(trigger) ? Stream.concat(droppedFromBacklog(), once) : once;
        }
        if (hasBacklog(trigger)) {
            return droppedFromBacklog();
        }
        Instant from = accountedFor(trigger, before.record());
        Instant upTo = accountedFor(trigger, after);
        if (from == null || upTo == null || !upTo.isAfter(from)) {
            return Stream.of();
        }
        // At a change of schedule, an instance that has the old one may be starting its tick just now.
        Instant settled = !changesSchedule()
                ? upTo
                : Collections.min(List.of(upTo, before.now().minusSeconds(1)));
        // Stopping just short of the tick that has started saves working out the one after it.
        Instant started = after.progressOf(trigger);
        return schedule()
                .ticks(trigger, from, settled.equals(started) ? settled.minusNanos(1) : settled)
                .filter(tick -> !tick.equals(started));
    }

    private Stream<Instant> droppedFromBacklog() {
        Backlog old = BacklogRules.of(before);
        Backlog kept = after.backlog();
        if (kept == null || kept.equals(old)) {
            return Stream.of();
        }
        // A backlog loses its oldest ticks only: by starting one, or by dropping some.
        Instant started = after.running()
                .filter(run -> !before.record().running().equals(Optional.of(run)))
                .or(() -> Optional.ofNullable(after.shards())
                        .filter(open -> !open.isSameAs(before.record().shards()))
                        .map(ShardedTick::run))
                .map(RecordedRun::tick)
                .orElse(null);
        Instant oldestKept = started != null
                ? started
                : kept.ticks().isEmpty() ? Instant.MAX : kept.ticks().get(0);
        Instant upTo = before.isSameSchedule(old.schedule(), kept.schedule()) ? kept.listedUpTo(after) : kept.from();
        return Stream.concat(
                        old.ticks().stream(),
                        before.ticksOf(old.schedule()).ticks(Trigger.CRON, old.listedUpTo(before.record()), upTo))
                .takeWhile(oldestKept::isAfter);
    }

    /** The instant up to which each tick has started or has been given up on. Null if that cannot be told yet. */
    private static @Nullable Instant accountedFor(Trigger trigger, JobRecord record) {
        Instant started = record.progressOf(trigger);
        if (record.since() == null
                || trigger.kind() == Trigger.Kind.DELAY
                || (started == null && !trigger.equals(Trigger.CRON))) {
            return null;
        }
        // A fixed rate may fire at any time in its window.
        return Instants.later(
                Instants.later(record.since(), record.missedUpTo()).minus(trigger.interval()), started);
    }

    private Cause causeOf(Trigger trigger, Instant tick, List<RecordedRun> runs, Instant upSince) {
        if (hasBacklog(trigger)) {
            return tick.isAfter(before.now().minus(before.settings().catchUpWithin()))
                    ? Cause.BACKLOG_FULL
                    : Cause.TOO_OLD;
        }
        JobRecord job = before.parent();
        if (before.record().paused() || (job != null && job.wasPausedAt(tick))) {
            return Cause.PAUSED;
        }
        ShardedTick shards = before.record().shards();
        if (runs.stream().anyMatch(run -> run.wasGoingAt(tick))
                || (shards != null && shards.pending() && shards.run().wasGoingAt(tick))) {
            return Cause.RUN_IN_PROGRESS;
        }
        return tick.isBefore(upSince) ? Cause.NOBODY_UP : Cause.UNKNOWN;
    }
}
