package dev.singleinstance.internal.job.schedule;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** All active triggers of one job. There are none where scheduling is off, or once the job's bean is destroyed. */
public record ActiveTriggers(List<ActiveTrigger> all) {

    /** Without repeats, so that the instances of a prototype bean count once. */
    public Optional<String> description() {
        if (all.size() == 1) {
            return Optional.of(all.get(0).description());
        }
        return all.stream().map(ActiveTrigger::description).distinct().sorted().reduce((a, b) -> a + "; " + b);
    }

    /** Whether a record's schedule is this one. A cron without a zone is the same in every JVM's time zone. */
    public boolean isDescribedBy(String schedule) {
        if (description().equals(Optional.of(schedule))) {
            return true;
        }
        List<String> others = List.of(schedule.split("; ", -1));
        BiPredicate<ActiveTrigger, String> same =
                (own, other) -> own.description().equals(other) || own.differsOnlyInJvmZone(other);
        return all.stream().allMatch(own -> others.stream().anyMatch(other -> same.test(own, other)))
                && others.stream().allMatch(other -> all.stream().anyMatch(own -> same.test(own, other)));
    }

    /** Whether an instance with that schedule may run ticks that this one does not count as its own. */
    public boolean disagreesWith(String schedule) {
        return !isDescribedBy(schedule) || calendars().anyMatch(cron -> cron.followsJvm() && !cron.isFixed());
    }

    public Optional<Instant> nextAfter(Instant instant) {
        if (all.size() == 1) {
            return all.get(0).tickAfter(instant);
        }
        return all.stream()
                .flatMap(active -> active.tickAfter(instant).stream())
                .min(Comparator.naturalOrder());
    }

    /** By when the first run after an instant should have started. A fixed rate or delay may use up one more interval. */
    public Optional<Instant> dueAfter(Instant instant) {
        return all.stream()
                .flatMap(active -> {
                    Trigger trigger = active.trigger();
                    Optional<Instant> next = trigger.kind() == Trigger.Kind.DELAY
                            ? Optional.of(instant.plus(trigger.interval()))
                            : active.tickAfter(instant);
                    return next.map(tick -> tick.plus(trigger.interval())).stream();
                })
                .min(Comparator.naturalOrder());
    }

    /** The ticks of one trigger in (after, upTo], worked out as they are read. */
    public Stream<Instant> ticks(Trigger trigger, Instant after, Instant upTo) {
        ActiveTriggers some = new ActiveTriggers(
                all.stream().filter(active -> active.trigger().equals(trigger)).toList());
        return Stream.iterate(
                        some.nextAfter(after),
                        tick -> tick.isPresent() && !tick.get().isAfter(upTo),
                        tick -> some.nextAfter(tick.orElseThrow()))
                .map(Optional::orElseThrow);
    }

    /**
     * The newest {@code count} cron ticks in (after, upTo], oldest first. A cron can only be asked for its next tick,
     * so this searches a window before {@code upTo}, and doubles the window until it holds enough.
     */
    public List<Instant> newestCronTicks(int count, Instant after, Instant upTo) {
        List<Instant> oldest = ticks(Trigger.CRON, after, upTo).limit(2).toList();
        if (oldest.size() < 2) {
            return oldest;
        }
        for (Duration reach = Duration.ofSeconds(count); ; reach = reach.multipliedBy(2)) {
            Instant start = Collections.max(List.of(after, upTo.minus(reach)));
            List<Instant> ticks = ticks(Trigger.CRON, start, upTo).toList();
            if (ticks.size() >= count || start.equals(after)) {
                return ticks.subList(Math.max(0, ticks.size() - count), ticks.size());
            }
        }
    }

    /** Like {@link #newestCronTicks}, with the ticks of fixed rates too. Newest first. */
    public List<Instant> newestTicks(int count, Instant after, Instant upTo) {
        Stream<Instant> ofRates = all.stream()
                .map(ActiveTrigger::trigger)
                .filter(trigger -> trigger.kind() == Trigger.Kind.RATE)
                .flatMap(rate -> Stream.iterate(
                                Instants.windowOf(upTo, rate.interval()),
                                after::isBefore,
                                tick -> tick.minus(rate.interval()))
                        .limit(count));
        return Stream.concat(newestCronTicks(count, after, upTo).stream(), ofRates)
                .distinct()
                .sorted(Comparator.reverseOrder())
                .limit(count)
                .toList();
    }

    public boolean hasCronTick(Instant tick) {
        return calendars().anyMatch(cron -> cron.hasTick(tick));
    }

    public boolean runsByLocalTime() {
        return all.stream().anyMatch(active -> active.localCalendar().isPresent());
    }

    /** The local time that a fixed cron without a zone named for the tick. */
    public Optional<LocalDateTime> localTimeOf(Instant tick) {
        return all.stream()
                .flatMap(active -> active.localCalendar().flatMap(cron -> cron.localTimeOf(tick)).stream())
                .max(Comparator.naturalOrder());
    }

    /** Without the ticks that fixed crons without a zone name up to this local time. */
    public ActiveTriggers after(LocalDateTime local) {
        return new ActiveTriggers(
                all.stream().map(active -> active.after(local)).toList());
    }

    /** Whether the tick is one that {@link #after} leaves out. */
    public boolean namesOnlyUpTo(LocalDateTime local, Instant tick) {
        return localTimeOf(tick).filter(named -> !named.isAfter(local)).isPresent()
                && after(local)
                        .ticks(Trigger.CRON, tick.minusNanos(1), tick)
                        .findAny()
                        .isEmpty();
    }

    /** The date that the tick's cron named, if this schedule is daily. */
    public Optional<LocalDate> dateOf(Instant tick) {
        return dailyCalendars()
                .flatMap(cron -> cron.localTimeOf(tick).stream())
                .map(LocalDateTime::toLocalDate)
                .max(Comparator.naturalOrder());
    }

    /** The tick of that date, if this schedule is daily and has one. */
    public Optional<Instant> tickOn(LocalDate date) {
        return dailyCalendars().flatMap(cron -> cron.tickOn(date).stream()).findFirst();
    }

    /** A schedule is daily if all its triggers together are fixed crons that name one time of day. */
    private Stream<CronCalendar> dailyCalendars() {
        List<Optional<List<Object>>> times = all.stream()
                .map(active -> active.calendar()
                        .flatMap(cron -> cron.onlyTime()
                                .map(time -> List.<Object>of(time, cron.zone().normalized()))))
                .distinct()
                .toList();
        return times.size() == 1 && times.get(0).isPresent() ? calendars() : Stream.of();
    }

    private Stream<CronCalendar> calendars() {
        return all.stream().flatMap(active -> active.calendar().stream());
    }

    /** By its name in the record. */
    public Optional<ActiveTrigger> find(String key) {
        return all.stream().filter(active -> active.trigger().key().equals(key)).findFirst();
    }
}
