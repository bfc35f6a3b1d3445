package dev.singleinstance.internal.job.schedule;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Optional;
import java.util.function.Function;

/**
 * The ticks of one cron in one time zone. Everything that needs a cron's next tick asks here.
 *
 * <p>A cron is <i>fixed</i> if neither its minute nor its hour field begins with {@code *}. It runs once for each local
 * time that it names: right after the gap if a clock change skips that time, and the first time if it comes twice. Any
 * other cron fires at each instant whose local time matches, so a frequent job does not pause at a clock change.
 */
public final class CronCalendar {
    /** The calendar repeats after 400 years, so a cron whose times all fall into gaps for that long never fires. */
    private static final int MOST_CLOCK_CHANGES = 800;

    private final Function<LocalDateTime, Optional<LocalDateTime>> nextMatch;
    private final ZoneId zone;
    private final ZoneRules rules;
    private final boolean followsJvm;
    private final boolean fixed;
    private final Optional<LocalTime> onlyTime;

    /**
     * @param expression six fields, and no macro
     * @param nextMatch the first local time after the given one that the expression matches
     * @param followsJvm whether the cron names no zone, so that another instance may read it in a different one
     */
    public CronCalendar(
            String expression,
            Function<LocalDateTime, Optional<LocalDateTime>> nextMatch,
            ZoneId zone,
            boolean followsJvm) {
        String[] fields = expression.strip().split("\\s+", -1);
        this.nextMatch = local -> nextMatch.apply(local).filter(local::isBefore);
        this.zone = zone;
        this.rules = zone.getRules();
        this.followsJvm = followsJvm;
        this.fixed = !fields[1].startsWith("*") && !fields[2].startsWith("*");
        // A cron names the same times on each of its days, so any one of those tells how many there are.
        this.onlyTime = firstMatchFrom(LocalDate.EPOCH)
                .filter(first -> fixed
                        && nextMatch
                                .apply(first)
                                .filter(second -> second.toLocalDate().equals(first.toLocalDate()))
                                .isEmpty())
                .map(LocalDateTime::toLocalTime);
    }

    /** The first tick that is later than the instant. */
    public Optional<Instant> nextAfter(Instant instant) {
        return fixed ? nextMatch.apply(latestTimeShownBy(instant)).map(this::instantOf) : nextByOffset(instant);
    }

    ZoneId zone() {
        return zone;
    }

    boolean followsJvm() {
        return followsJvm;
    }

    boolean isFixed() {
        return fixed;
    }

    /** The time of day, if this is a fixed cron that names just one. */
    Optional<LocalTime> onlyTime() {
        return onlyTime;
    }

    boolean hasTick(Instant instant) {
        return nextAfter(instant.minusNanos(1)).equals(Optional.of(instant));
    }

    /** The local time that a fixed cron named for this tick. Of several that a gap has made one tick, it is the last. */
    public Optional<LocalDateTime> localTimeOf(Instant tick) {
        Optional<LocalDateTime> named = Optional.empty();
        Optional<LocalDateTime> next = fixed ? nextMatch.apply(latestTimeShownBy(tick.minusNanos(1))) : named;
        while (next.map(this::instantOf).equals(Optional.of(tick))) {
            named = next;
            next = next.flatMap(nextMatch);
        }
        return named;
    }

    /** The first tick that a fixed cron names on that date. */
    Optional<Instant> tickOn(LocalDate date) {
        return firstMatchFrom(date)
                .filter(local -> local.toLocalDate().equals(date))
                .map(this::instantOf);
    }

    /** The first instant at which the clock shows this time or a later one. */
    public Instant instantOf(LocalDateTime local) {
        ZoneOffsetTransition change = rules.getTransition(local);
        return change != null && change.isGap()
                ? change.getInstant()
                : local.atZone(zone).withEarlierOffsetAtOverlap().toInstant();
    }

    private Optional<LocalDateTime> firstMatchFrom(LocalDate date) {
        return nextMatch.apply(date.atStartOfDay().minusNanos(1));
    }

    /** The local time or, while the clock is repeating itself, the one from which it was set back. */
    private LocalDateTime latestTimeShownBy(Instant instant) {
        LocalDateTime local = LocalDateTime.ofInstant(instant, zone);
        ZoneOffsetTransition change = rules.getTransition(local);
        return change != null && !instant.isBefore(change.getInstant())
                ? change.getDateTimeBefore().minusNanos(1)
                : local;
    }

    /** Searches one stretch between two clock changes after another. In each, local time runs evenly. */
    private Optional<Instant> nextByOffset(Instant instant) {
        Instant from = instant.plusNanos(1);
        for (int changes = 0; changes < MOST_CLOCK_CHANGES; changes++) {
            ZoneOffset offset = rules.getOffset(from);
            Optional<Instant> match = nextMatch
                    .apply(LocalDateTime.ofInstant(from.minusNanos(1), offset))
                    .map(local -> local.toInstant(offset));
            ZoneOffsetTransition change = rules.nextTransition(from);
            if (match.isEmpty() || change == null || match.get().isBefore(change.getInstant())) {
                return match;
            }
            from = change.getInstant();
        }
        return Optional.empty();
    }
}
