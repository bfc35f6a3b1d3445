package dev.singleinstance.testing;

import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Supplier;

/** Time that moves only when a test says so. Background tasks run on the test's thread, as they fall due. */
public final class ManualTime implements Timekeeper {

    public static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private record Task(long at, long order, Runnable action) {}

    private final Queue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::at).thenComparingLong(Task::order));
    private long nanos;
    private long order;

    @Override
    public long nanoTime() {
        return nanos;
    }

    @Override
    public Instant now() {
        return START.plusNanos(nanos);
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        tasks.add(new Task(nanos + delay.toNanos(), order++, task));
    }

    @Override
    public void offload(Runnable task) {
        schedule(Duration.ZERO, task);
    }

    public void advance(long millis) {
        long end = nanos + millis * 1_000_000;
        while (!tasks.isEmpty() && tasks.peek().at() <= end) {
            Task task = tasks.poll();
            nanos = Math.max(nanos, task.at());
            task.action().run();
        }
        nanos = Math.max(nanos, end);
    }

    /** Moves the clocks and runs nothing, as a frozen process would see it. */
    public void jump(long millis) {
        nanos += millis * 1_000_000;
    }

    public boolean isIdle() {
        return tasks.isEmpty();
    }

    /** The same time, read off a wall clock that is wrong. */
    public Timekeeper skewedBy(Duration skew) {
        return skewedBy(() -> skew);
    }

    public Timekeeper skewedBy(Supplier<Duration> skew) {
        return new Timekeeper() {
            @Override
            public long nanoTime() {
                return nanos;
            }

            @Override
            public Instant now() {
                return ManualTime.this.now().plus(skew.get());
            }

            @Override
            public void schedule(Duration delay, Runnable task) {
                ManualTime.this.schedule(delay, task);
            }

            @Override
            public void offload(Runnable task) {
                ManualTime.this.offload(task);
            }
        };
    }
}
