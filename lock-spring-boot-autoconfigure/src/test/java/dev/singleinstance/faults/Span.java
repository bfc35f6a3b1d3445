package dev.singleinstance.faults;

import java.time.Duration;

/** A stretch of {@link System#nanoTime()}, which all JVMs on one Linux host share. */
record Span(long from, long to) {

    boolean overlaps(Span other) {
        return from <= other.to && other.from <= to;
    }

    Span extendedBy(Duration time) {
        return new Span(from, to + time.toNanos());
    }

    Duration length() {
        return Duration.ofNanos(to - from);
    }
}
