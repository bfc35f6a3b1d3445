package dev.singleinstance.internal.job;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The rules that need a tick's local date and time, and not only its instant. The record's schedules give the local
 * time of a tick that was made in another time zone, or before a change of schedule.
 */
record CalendarRules(ActiveTriggers triggers, JobRecord record, FleetSettings fleet) {

    /** The triggers without the local times that have run. An instance further east gets to each of them first. */
    ActiveTriggers remaining() {
        return newestLocalTime().map(triggers::after).orElse(triggers);
    }

    /** Whether this tick stands for a local time that an instance in another zone has taken. */
    boolean isTakenElsewhere(Instant tick) {
        return newestLocalTime()
                .filter(taken -> triggers.namesOnlyUpTo(taken, tick))
                .isPresent();
    }

    /** The newest local time that a fixed cron without a zone has started or listed. */
    Optional<LocalDateTime> newestLocalTime() {
        Instant newest = record.progressOf(Trigger.CRON);
        if (newest == null || !triggers.runsByLocalTime()) {
            return Optional.empty();
        }
        // The field is from a wrong clock if no zone was that far ahead at the newest tick.
        return Optional.ofNullable(record.localTime)
                .filter(local -> !local.toInstant(ZoneOffset.MAX).isAfter(newest))
                .or(() -> localTimeOf(newest, recordedSchedules()));
    }

    /** Returns the record with the local time of its newest tick, which this instance has just started or listed. */
    JobRecord withLocalTime() {
        Instant newest = record.progressOf(Trigger.CRON);
        if (newest == null || !triggers.runsByLocalTime()) {
            return record;
        }
        Optional<LocalDateTime> named = triggers.localTimeOf(newest);
        return Stream.concat(named.stream(), newestLocalTime().stream())
                .max(Comparator.naturalOrder())
                .map(local -> record.copy(next -> next.localTime = local))
                .orElse(record);
    }

    /** The date that a daily schedule named for this work. Every attempt of a tick has the date of its first. */
    Optional<LocalDate> dateOf(Work work) {
        Instant tick = work.tick();
        if (tick == null || work.trigger().kind() == Trigger.Kind.RATE) {
            return Optional.empty();
        }
        Stream<RecordedRun> earlier = Stream.concat(
                record.shards().map(ShardedTick::run).stream(),
                work.cause() == Work.Cause.OPERATOR ? record.allRuns().stream() : Stream.ofNullable(work.repeats()));
        Optional<RecordedRun> first =
                earlier.filter(run -> tick.equals(run.tick())).findFirst();
        return first.isPresent()
                ? Optional.ofNullable(first.get().date())
                : Stream.concat(
                                Stream.of(triggers),
                                recordedSchedules().stream().map(fleet.schedules()))
                        .filter(schedule -> schedule.hasCronTick(tick))
                        .findFirst()
                        .flatMap(schedule -> schedule.dateOf(tick));
    }

    private Optional<LocalDateTime> localTimeOf(Instant tick, List<String> schedules) {
        return schedules.stream()
                .filter(triggers::isDescribedBy)
                .flatMap(schedule -> fleet.schedules().apply(schedule).all().stream())
                .filter(other -> triggers.all().stream().anyMatch(own -> own.differsOnlyInJvmZone(other.description())))
                .flatMap(other -> other.calendar().flatMap(cron -> cron.localTimeOf(tick)).stream())
                .findFirst();
    }

    private List<String> recordedSchedules() {
        return Stream.concat(record.schedule().stream(), record.earlierSchedules.stream())
                .toList();
    }
}
