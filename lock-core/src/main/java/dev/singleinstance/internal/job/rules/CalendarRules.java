package dev.singleinstance.internal.job.rules;

import static dev.singleinstance.internal.job.schedule.Instants.isAfter;
import static dev.singleinstance.internal.job.schedule.Instants.later;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The rules that need a tick's local date and time, and not only its instant. The record's schedules give the local
 * time of a tick that was made in another time zone, or before a change of schedule.
 */
public record CalendarRules(ActiveTriggers triggers, JobRecord record, FleetSettings fleet) {

    /** The triggers without the local times that have run. An instance further east gets to each of them first. */
    ActiveTriggers remaining() {
        return newestLocalTime().map(triggers::after).orElse(triggers);
    }

    /** Whether this tick stands for a local time that an instance in another zone has taken. */
    boolean isTakenElsewhere(PlannedRun planned) {
        Instant tick = planned.tick();
        return tick != null
                && planned.isCron()
                && isAfter(tick, record.progressOf(Trigger.CRON))
                && newestLocalTime()
                        .filter(taken -> triggers.namesOnlyUpTo(taken, tick))
                        .isPresent();
    }

    /** When the first run after the last success should start. A success in another zone counts for its local time. */
    Optional<Instant> dueAfterLastSuccess() {
        if (record.paused() || record.since() == null) {
            return Optional.empty();
        }
        Instant tick = record.progressOf(Trigger.CRON);
        ActiveTriggers open = tick == null || record.localTime() == null || record.lastSuccess() == null
                ? triggers
                : triggers.after(record.localTime().plus(Duration.between(tick, record.lastSuccess())));
        // Nobody is waiting for a tick that was stopped.
        Instant stopped = record.runs().stream()
                .filter(run -> run.is(RecordedRun.Mark.STOPPED))
                .findFirst()
                .map(run -> run.end() != null ? run.end() : run.start())
                .orElse(null);
        return open.dueAfter(later(later(record.since(), record.lastSuccess()), stopped));
    }

    /** The newest local time that a fixed cron without a zone has started or listed. */
    Optional<LocalDateTime> newestLocalTime() {
        Instant newest = record.progressOf(Trigger.CRON);
        if (newest == null || !triggers.runsByLocalTime()) {
            return Optional.empty();
        }
        // The field is from a wrong clock if no zone was that far ahead at the newest tick.
        return Optional.ofNullable(record.localTime())
                .filter(local -> !local.toInstant(ZoneOffset.MAX).isAfter(newest))
                .or(() -> localTimeInOtherZone(newest));
    }

    /** Returns the record with the local time of its newest tick, which this instance has just started or listed. */
    public JobRecord withLocalTime() {
        Instant newest = record.progressOf(Trigger.CRON);
        if (newest == null || !triggers.runsByLocalTime()) {
            return record;
        }
        Optional<LocalDateTime> named = triggers.localTimeOf(newest).or(() -> localTimeInOtherZone(newest));
        return Stream.concat(named.stream(), newestLocalTime().stream())
                .max(Comparator.naturalOrder())
                .map(local -> record.with(next -> next.localTime = local))
                .orElse(record);
    }

    /** The date that a daily schedule named for this planned. Every attempt of a tick has the date of its first. */
    Optional<LocalDate> dateOf(PlannedRun planned) {
        Instant tick = planned.tick();
        if (tick == null || planned.trigger().kind() == Trigger.Kind.RATE) {
            return Optional.empty();
        }
        Stream<RecordedRun> earlier = Stream.concat(
                Stream.ofNullable(record.shards()).map(ShardedTick::run),
                planned.cause() == PlannedRun.Cause.OPERATOR
                        ? record.runs().stream()
                        : Stream.ofNullable(planned.repeats()));
        Optional<RecordedRun> first =
                earlier.filter(run -> tick.equals(run.tick())).findFirst();
        return first.isPresent()
                ? Optional.ofNullable(first.get().date())
                : Stream.concat(Stream.of(triggers), record.knownSchedules().map(fleet.schedules()))
                        .filter(schedule -> schedule.hasCronTick(tick))
                        .findFirst()
                        .flatMap(schedule -> schedule.dateOf(tick));
    }

    private Optional<LocalDateTime> localTimeInOtherZone(Instant tick) {
        return record.knownSchedules()
                .filter(triggers::isDescribedBy)
                .flatMap(schedule -> fleet.schedules().apply(schedule).all().stream())
                .filter(other -> triggers.all().stream().anyMatch(own -> own.differsOnlyInJvmZone(other.description())))
                .flatMap(other -> other.calendar().flatMap(cron -> cron.localTimeOf(tick)).stream())
                .findFirst();
    }
}
