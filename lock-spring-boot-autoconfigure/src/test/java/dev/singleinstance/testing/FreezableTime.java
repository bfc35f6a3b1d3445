package dev.singleinstance.testing;

import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.HeldLease;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Real time and threads, with a clock that a test can move on as if the process had stood still. */
public final class FreezableTime implements Timekeeper, AutoCloseable {

    private final SystemTimekeeper real = new SystemTimekeeper();
    private final AtomicLong skipped = new AtomicLong();
    private final List<Runnable> heldBack = new ArrayList<>();
    private boolean silent;

    /** Ends every lease that has the default ttl. */
    public void freeze() {
        skipped.addAndGet(Duration.ofMinutes(1).toNanos());
    }

    /** Holds the {@code onLoss} actions back, as when the woken holder is faster than they are, or lets them go. */
    public synchronized void keepLossesQuiet(boolean quiet) {
        silent = quiet;
        if (!quiet) {
            heldBack.forEach(real::offload);
            heldBack.clear();
        }
    }

    @Override
    public long nanoTime() {
        return real.nanoTime() + skipped.get();
    }

    @Override
    public Instant now() {
        return real.now();
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        real.schedule(delay, task);
    }

    @Override
    public synchronized void offload(Runnable task) {
        if (silent && task.getClass().getName().startsWith(HeldLease.class.getName())) {
            heldBack.add(task);
        } else {
            real.offload(task);
        }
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
