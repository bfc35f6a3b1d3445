package dev.singleinstance.test;

import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.Timeline;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** The clock that a test moves. It also knows what is still going on beside the test's thread. */
final class TestTime implements Timekeeper, AutoCloseable {

    final Timeline timeline = new Timeline();

    private final SystemTimekeeper real = new SystemTimekeeper();
    private final Optional<Instant> fixedStart;
    private final Map<Object, String> unfinished = new LinkedHashMap<>();
    private volatile Instant start;

    /** Without a start, each test begins at the real time. */
    TestTime(Optional<Instant> start) {
        this.fixedStart = start;
        this.start = nextStart();
    }

    @Override
    public long nanoTime() {
        return timeline.nanoTime();
    }

    @Override
    public Instant now() {
        return start.plusNanos(nanoTime());
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        timeline.add(delay, task);
    }

    /** On a real thread, since the test's own may be waiting for it. */
    @Override
    public void offload(Runnable task) {
        Runnable done = begin("a listener or a run by hand");
        real.offload(() -> {
            try {
                task.run();
            } finally {
                done.run();
            }
        });
    }

    @Override
    public boolean isManual() {
        return true;
    }

    @Override
    public Timekeeper real() {
        return real;
    }

    @Override
    public Executor forScheduledWork(Executor usual) {
        return task -> schedule(Duration.ZERO, task);
    }

    @Override
    public void close() {
        real.close();
    }

    Clock clock(ZoneId zone) {
        return ((InstantSource) this::now).withZone(zone);
    }

    /** Notes work that the clock must wait for. Returns what says that it is done. */
    synchronized Runnable begin(String what) {
        Object work = new Object();
        unfinished.put(work, what);
        return () -> end(work);
    }

    synchronized List<String> unfinished() {
        return unfinished.values().stream().distinct().toList();
    }

    synchronized void awaitQuiet() throws InterruptedException {
        while (!unfinished.isEmpty()) {
            wait();
        }
    }

    /** Gives up on what takes longer. */
    synchronized void awaitQuietFor(Duration limit) {
        long deadline = System.nanoTime() + limit.toNanos();
        try {
            while (!unfinished.isEmpty() && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Goes back to the start, and waits no longer for what has hung. Returns the tasks that had yet to run. */
    synchronized List<Runnable> restart() {
        unfinished.clear();
        start = nextStart();
        return timeline.restart();
    }

    private synchronized void end(Object work) {
        unfinished.remove(work);
        notifyAll();
    }

    private Instant nextStart() {
        return fixedStart.orElseGet(() -> Instant.now().truncatedTo(ChronoUnit.MILLIS));
    }
}
