package dev.singleinstance.members;

import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.time.Instant;

/** Real time and threads, with a wall clock that a test can set. */
public final class ShiftedTime implements Timekeeper, AutoCloseable {

    private final SystemTimekeeper real = new SystemTimekeeper();
    private volatile Duration shift = Duration.ZERO;

    /** The clock goes on from there. */
    public void set(Instant now) {
        shift = Duration.between(real.now(), now);
    }

    @Override
    public long nanoTime() {
        return real.nanoTime();
    }

    @Override
    public Instant now() {
        return real.now().plus(shift);
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        real.schedule(delay, task);
    }

    @Override
    public void offload(Runnable task) {
        real.offload(task);
    }

    @Override
    public void everySecond(Runnable task) {
        real.everySecond(task);
    }

    @Override
    public void close() {
        real.close();
    }
}
