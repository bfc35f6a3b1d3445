package dev.singleinstance.internal.job.schedule;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Arithmetic on instants. In a comparison, null stands for never: it is after nothing, and every instant is after it. */
public final class Instants {
    private Instants() {}

    public static boolean isAfter(@Nullable Instant one, @Nullable Instant other) {
        return one != null && (other == null || one.isAfter(other));
    }

    public static Instant later(Instant one, @Nullable Instant other) {
        return other != null && other.isAfter(one) ? other : one;
    }

    /** As precise as a record keeps the times of runs. */
    public static Instant millis(Instant instant) {
        return instant.truncatedTo(ChronoUnit.MILLIS);
    }

    /** The start of the period that the instant falls in. Periods count from the epoch. */
    public static Instant windowOf(Instant instant, Duration period) {
        return Instant.EPOCH.plus(
                period.multipliedBy(Duration.between(Instant.EPOCH, instant).dividedBy(period)));
    }
}
