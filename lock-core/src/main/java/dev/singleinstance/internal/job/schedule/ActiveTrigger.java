package dev.singleinstance.internal.job.schedule;

import java.time.Instant;
import java.time.LocalDateTime;
import java.util.Optional;
import java.util.function.Function;

/**
 * A repeating trigger that Spring has scheduled on this instance, or that a record describes.
 *
 * @param description equal on two instances if, and only if, they make the same ticks
 * @param nextAfter the first tick after an instant, if the trigger has ticks
 * @param calendar present for a cron
 */
public record ActiveTrigger(
        Trigger trigger,
        String description,
        Function<Instant, Optional<Instant>> nextAfter,
        Optional<CronCalendar> calendar) {

    public ActiveTrigger(Trigger trigger, String description, Function<Instant, Optional<Instant>> nextAfter) {
        this(trigger, description, nextAfter, Optional.empty());
    }

    /** An answer that is not later than the question counts as none, so that no trigger can make its caller loop. */
    public Optional<Instant> tickAfter(Instant instant) {
        return nextAfter.apply(instant).filter(instant::isBefore);
    }

    /** The calendar of a fixed cron that names no zone. Such a cron runs once per local time, in whichever zone. */
    Optional<CronCalendar> localCalendar() {
        return calendar.filter(cron -> cron.followsJvm() && cron.isFixed());
    }

    /** The same trigger, without the ticks that a {@link #localCalendar} names up to this local time. */
    ActiveTrigger after(LocalDateTime local) {
        return localCalendar()
                .map(cron -> cron.instantOf(local))
                .map(done -> new ActiveTrigger(
                        trigger, description, instant -> nextAfter.apply(Instants.later(instant, done)), calendar))
                .orElse(this);
    }

    /** Whether the text describes this cron as an instance in another time zone would. */
    public boolean differsOnlyInJvmZone(String other) {
        return calendar.filter(CronCalendar::followsJvm).isPresent()
                && withoutZone(other).equals(withoutZone(description));
    }

    private static String withoutZone(String cron) {
        return cron.substring(0, cron.lastIndexOf(' ') + 1);
    }
}
