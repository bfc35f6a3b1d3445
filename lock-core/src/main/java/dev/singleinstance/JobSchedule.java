package dev.singleinstance;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** When one key of a keyed job runs. Immutable. */
public final class JobSchedule {

    private static final Duration MAX_PERIOD = Duration.ofDays(36_500);
    private static final Instant MAX_INSTANT = Instant.parse("9999-12-31T23:59:59Z");

    private final @Nullable String expression;
    private final @Nullable ZoneId zone;
    private final @Nullable Duration period;
    private final @Nullable Instant at;

    private JobSchedule(
            @Nullable String expression, @Nullable ZoneId zone, @Nullable Duration period, @Nullable Instant at) {
        this.expression = expression;
        this.zone = zone;
        this.period = period;
        this.at = at;
    }

    /**
     * At each time that a cron names. It has five fields as in Unix ({@code 30 6 * * 1}), six as for {@code @Scheduled},
     * or is a macro such as {@code @daily}. {@link JobScheduler#schedule} checks it, and refuses five fields that Unix
     * would read differently from Spring.
     */
    public static JobSchedule cron(String expression, ZoneId zone) {
        String[] fields = expression.strip().split("\\s+", -1);
        boolean lacksSeconds = fields.length == 5
                && (fields[4].matches("[*?]") || (fields[2].matches("[*?]") && !fields[4].contains("*/")));
        return new JobSchedule(
                (lacksSeconds ? "0 " : "") + String.join(" ", fields), requireNonNull(zone, "zone"), null, null);
    }

    /**
     * At each multiple of the period, counted from the epoch. So an hour means on the hour, in UTC.
     *
     * @throws IllegalArgumentException unless the period is in whole milliseconds, from 1 ms to 100 years
     */
    public static JobSchedule every(Duration period) {
        if (period.isNegative()
                || period.isZero()
                || period.compareTo(MAX_PERIOD) > 0
                || period.toNanosPart() % 1_000_000 != 0) {
            throw new IllegalArgumentException(
                    "A period must be in whole milliseconds, from 1 ms to 100 years, but is " + period);
        }
        return new JobSchedule(null, null, period, null);
    }

    /**
     * One time. If the instant has passed, as soon as possible.
     *
     * @throws IllegalArgumentException if the instant is after the year 9999
     */
    public static JobSchedule once(Instant at) {
        if (at.isAfter(MAX_INSTANT)) {
            throw new IllegalArgumentException("An instant must not be after the year 9999, but is " + at);
        }
        return new JobSchedule(null, null, null, at);
    }

    /** The expression of a {@link #cron} schedule, with single spaces and with its seconds; otherwise empty. */
    public Optional<String> expression() {
        return Optional.ofNullable(expression);
    }

    /** The zone of a {@link #cron} schedule; otherwise empty. */
    public Optional<ZoneId> zone() {
        return Optional.ofNullable(zone);
    }

    /** The period of an {@link #every} schedule; otherwise empty. */
    public Optional<Duration> period() {
        return Optional.ofNullable(period);
    }

    /** The instant of a {@link #once} schedule; otherwise empty. */
    public Optional<Instant> at() {
        return Optional.ofNullable(at);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JobSchedule that && toString().equals(that.toString());
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    /** As the endpoint shows it: {@code cron 0 0 6 * * MON Europe/Paris}, {@code every PT1H} or {@code once} and the instant. */
    @Override
    public String toString() {
        return expression != null
                ? "cron " + expression + " " + zone
                : period != null ? "every " + period : "once " + at;
    }
}
