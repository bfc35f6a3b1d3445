package dev.singleinstance.internal;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;

/** Both clocks and our threads, behind one seam, so that timing rules can be tested on a manual clock. */
public interface Timekeeper {

    /** The monotonic clock, which decides how long a lease is valid. */
    long nanoTime();

    /** The wall clock, which names ticks. */
    Instant now();

    /** Runs a task on the watchdog's thread. The task must never block. */
    void schedule(Duration delay, Runnable task);

    /** Runs a task that may block, or that calls the user's code, on a thread of its own. */
    void offload(Runnable task);

    /** Repeats the task on the watchdog's thread, whatever it throws. A manual clock may leave it out:
     * it only makes up for an {@code Error}, and for news from other instances. */
    default void everySecond(Runnable task) {}

    /** Writes to the log in the background, since that is I/O: in order, and on one thread however many lines come at once. */
    default void log(Runnable line) {
        offload(line);
    }

    /**
     * Whether a test moves this clock. Then no other instance shares the store and no time passes by itself, so there is
     * nothing to poll for and nothing to wait for.
     */
    default boolean isManual() {
        return false;
    }

    /** The clock of leases and of calls to the store. It runs also while a test holds this one still. */
    default Timekeeper real() {
        return this;
    }

    /** Where to do the work that leads to a scheduled run. A test's clock keeps it until the test lets time pass. */
    default Executor forScheduledWork(Executor usual) {
        return usual;
    }
}
