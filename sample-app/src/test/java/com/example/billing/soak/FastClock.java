package com.example.billing.soak;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.stream.Stream;

/**
 * A wall clock whose day lasts five seconds, and that reads the same in every JVM. From 03:00 UTC it keeps real time for
 * four seconds, so that retry delays and the like last as long as they say. In the fifth it races through all the rest
 * of the day, with the night's tick near the end.
 *
 * @param origin the real instant at which this clock shows 03:00 UTC on the first day
 */
record FastClock(Instant origin, LocalDate firstDay) implements InstantSource {

    static final Duration DAY = Duration.ofSeconds(5);

    private static final Duration RACE = Duration.ofSeconds(1);
    private static final long GAIN = Duration.ofDays(1).minus(DAY).dividedBy(RACE);

    @Override
    public Instant instant() {
        return at(Instant.now());
    }

    Clock clock() {
        return withZone(ZoneOffset.UTC);
    }

    /** How long it really takes until that much time has passed on this clock, rounded up to a millisecond. */
    Duration realTimeFor(Duration time) {
        Instant now = Instant.now();
        Instant end = at(now).plus(time);
        return Stream.iterate(Duration.ZERO, wait -> wait.plusMillis(1))
                .filter(wait -> !at(now.plus(wait)).isBefore(end))
                .findFirst()
                .orElseThrow();
    }

    private Instant at(Instant real) {
        Duration elapsed = Duration.between(origin, real);
        long days = elapsed.dividedBy(DAY);
        Duration today = elapsed.minus(DAY.multipliedBy(days));
        Duration raced = today.minus(DAY.minus(RACE));
        return firstDay.plusDays(days)
                .atTime(3, 0)
                .toInstant(ZoneOffset.UTC)
                .plus(today)
                .plus(raced.isNegative() ? Duration.ZERO : raced.multipliedBy(GAIN));
    }
}
