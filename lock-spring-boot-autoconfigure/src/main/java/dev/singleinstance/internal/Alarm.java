package dev.singleinstance.internal;

import java.util.concurrent.Executor;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One timer for many deadlines. It rings at the earliest time that was asked for and forgets the others, so its task
 * must ask again for each deadline that remains.
 */
public final class Alarm {
    private record Ring(long at) {}

    private final Timekeeper time;
    private final Executor executor;
 private final Runnable task;
    private final AtomicReference<@Nullable Ring> ringsAt = new AtomicReference<>();

    /** The task runs on the watchdog's thread, and must never block. */
    public Alarm(Timekeeper time, Runnable task) { this(time, Runnable::run, task); }

 public Alarm(Timekeeper time, Executor executor, Runnable task) { this.time = time; this.executor = executor;
        this.task = task;
    }

    /** A task that fails has not asked for its next deadline, so it is run again shortly. */
    private void runTask() {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            ringBy(time.nanoTime() + Duration.ofMillis(250).toNanos());
            throw e;
        }
    }

    public void ringBy(long nanoTime) {
        for (Ring planned = ringsAt.get(); planned == null || nanoTime - planned.at() < 0; planned = ringsAt.get()) {
            Ring next = new Ring(nanoTime);
            if (ringsAt.compareAndSet(planned, next)) {
                time.schedule(Duration.ofNanos(Math.max(0, nanoTime - time.nanoTime())), () -> {
                    if (ringsAt.compareAndSet(next, null)) {
                        executor.execute(this::runTask);
                    }
                });
                return;
            }
        }
    }
}
