package dev.singleinstance.internal.scheduling;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.job.schedule.CronCalendar;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/**
 * Stands in for one of Spring's cron triggers. It searches from the same instant as that trigger would, but takes the
 * next tick from a {@link CronCalendar}.
 */
final class CalendarTrigger implements Trigger {
    private static final Instant FAR_FUTURE = Instant.parse("3000-01-01T00:00:00Z");

    private final CronTrigger given;
    private final Optional<ZoneId> declaredZone;
    private volatile @Nullable CronCalendar calendar;
    private volatile ZoneId zone;

    /** @param declaredZone empty if the trigger follows the scheduler's clock */
    CalendarTrigger(CronTrigger given, Optional<ZoneId> declaredZone) {
        this.given = given;
        this.declaredZone = declaredZone;
        this.zone = declaredZone.orElseGet(ZoneId::systemDefault);
    }

    /** Spring's trigger does not give out its zone, but compares by it. Empty if none of the known zones fits. */
    static Optional<CalendarTrigger> of(CronTrigger given) {
        if (given.equals(new CronTrigger(given.getExpression()))) {
            return Optional.of(new CalendarTrigger(given, Optional.empty()));
        }
        Stream<ZoneId> offsets = IntStream.rangeClosed(-18 * 4, 18 * 4)
                .mapToObj(quarters -> ZoneOffset.ofTotalSeconds(quarters * 900))
                .flatMap(offset -> Stream.of("", "UTC", "GMT", "UT").map(prefix -> ZoneId.ofOffset(prefix, offset)));
        return Stream.concat(ZoneId.getAvailableZoneIds().stream().map(ZoneId::of), offsets)
                .filter(zone -> given.equals(new CronTrigger(given.getExpression(), zone)))
                .findFirst()
                .map(zone -> new CalendarTrigger(given, Optional.of(zone)));
    }

    @Override
    public @Nullable Instant nextExecution(TriggerContext context) {
        if (calendar == null) {
            zone = declaredZone.orElse(context.getClock().getZone());
        }
        return calendar().nextAfter(startOfSearch(context)).orElse(null);
    }

    String expression() {
        return given.getExpression();
    }

    /** To be called once the scheduler has asked for the first instant, and so shown its clock. */
    CronCalendar calendar() {
        if (calendar == null) {
            calendar = CronParser.parse(expression(), zone, declaredZone.isEmpty());
        }
        return requireNonNull(calendar);
    }

    String describe() {
        ZoneId named = zone.normalized();
        return "cron " + expression().strip().replaceAll("\\s+", " ") + " "
                + (named.equals(ZoneOffset.UTC) ? "UTC" : named);
    }

    /**
     * That is normally the present or the end of the last run. But the subclasses that {@code CronTrigger}'s factory
     * methods make can resume from a given instant, or go on from the last tick. They show which only by their answers:
     * one that ignores a clock in the far future does not search from the present. They have no zone of their own.
     */
    private Instant startOfSearch(TriggerContext context) {
        Instant last = context.lastScheduledExecution();
        if (given.getClass() != CronTrigger.class) {
            Instant next = askInFarFuture(last, ZoneOffset.UTC);
            if (next != null && next.isBefore(FAR_FUTURE)) {
                return last != null ? last : resumption(next);
            }
        }
        Instant ended = Objects.requireNonNullElseGet(context.lastCompletion(), context.getClock()::instant);
        return last != null && last.isAfter(ended) ? last : ended;
    }

    /** Just before the first tick of a trigger that resumes, given that tick in UTC. */
    private Instant resumption(Instant inUtc) {
        Instant roughly = requireNonNull(askInFarFuture(null, zone.getRules().getOffset(inUtc)));
        ZoneOffset offset = zone.getRules().getOffset(roughly);
        Instant first = requireNonNull(askInFarFuture(null, offset));
        // If a gap skips that local time, the tick is the end of the gap.
        return calendar().instantOf(first.atOffset(offset).toLocalDateTime()).minusNanos(1);
    }

    private @Nullable Instant askInFarFuture(@Nullable Instant last, ZoneOffset offset) {
        SimpleTriggerContext context = new SimpleTriggerContext(Clock.fixed(FAR_FUTURE, offset));
        if (last != null) {
            context.update(last, last, FAR_FUTURE);
        }
        return given.nextExecution(context);
    }
}
