package dev.singleinstance.fleet;

import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.Timekeeper;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;

/** The real threads and monotonic clock, on a machine whose wall clock is wrong. */
final class SkewedTimekeeper implements Timekeeper, AutoCloseable {

    private final SystemTimekeeper system = new SystemTimekeeper();
    private final Clock clock;

    SkewedTimekeeper(Clock clock) {
        this.clock = clock;
    }

    @Override
    public Instant now() {
        return clock.instant();
    }

    @Override
    public long nanoTime() {
        return system.nanoTime();
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        system.schedule(delay, task);
    }

    @Override
    public void offload(Runnable task) {
        system.offload(task);
    }

    @Override
    public void close() {
        system.close();
    }
}
