package dev.singleinstance.faults;

/** A scheduled instant, by its second since the epoch and by its place on {@link System#nanoTime()}. */
record Tick(long second, long at) {

    Tick plus(long periods) {
        return new Tick(second + periods * Timing.PERIOD.toSeconds(), at + periods * Timing.PERIOD.toNanos());
    }

    /** The time in which it can start, before the next tick takes its place. */
    Span span() {
        return new Span(at, at + Timing.PERIOD.toNanos());
    }
}
