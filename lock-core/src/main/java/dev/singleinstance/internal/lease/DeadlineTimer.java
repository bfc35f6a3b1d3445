package dev.singleinstance.internal.lease;

import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Cancels store operations that take too long. They share one timer, since nearly all of them end in time. */
final class DeadlineTimer {
    /** In an outage many operations run out one after another, and each sweep looks at them all. */
    private static final long SHORTEST_GAP_NANOS = Duration.ofMillis(5).toNanos();

    private record Pending(CompletableFuture<?> operation, long deadline) {}

    private final Timekeeper time;
    private final Alarm alarm;
    private final Set<Pending> pending = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    DeadlineTimer(Timekeeper time) {
        this.time = time;
        this.alarm = new Alarm(time, this::sweep);
    }

    <T> CompletableFuture<T> cancelAt(long deadline, CompletableFuture<T> operation) {
        if (!operation.isDone()) {
            Pending entry = new Pending(operation, deadline);
            pending.add(entry);
            var unused = operation.whenComplete((value, failure) -> pending.remove(entry));
            alarm.ringBy(deadline);
            if (closed) {
                operation.cancel(false);
            }
        }
        return operation;
    }

    /** Waits on this thread. An interrupt does not end the wait, since an interrupted holder must still be able to release. */
    <T> CompletableFuture<T> awaitUntil(long deadline, CompletableFuture<T> operation) {
        boolean interrupted = false;
        while (!operation.isDone()) {
            try {
                operation.get(deadline - time.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                interrupted = true;
            } catch (TimeoutException | ExecutionException | CancellationException e) {
                operation.cancel(false);
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return operation;
    }

    /** The timer is about to stop, so nothing may be left waiting for it. */
    void close() {
        closed = true;
        pending.forEach(entry -> entry.operation().cancel(false));
    }

    private void sweep() {
        long now = time.nanoTime();
        for (Pending entry : pending) {
            long left = entry.deadline() - now;
            if (left <= 0) {
                entry.operation().cancel(false);
            } else {
                alarm.ringBy(now + Math.max(left, SHORTEST_GAP_NANOS));
            }
        }
    }
}
