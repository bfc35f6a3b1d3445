package dev.singleinstance.internal;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One timer for many deadlines. It rings at the earliest time that was asked for and forgets the others, so its task
 * must ask again for each deadline that remains. It also rings once a second unasked, in case an {@code Error} has cost it
 * a ring or cut its task short.
 */
public final class Alarm {
    private record Ring(long at) {}

    private final Timekeeper time;
    private final Executor executor;
    private final Runnable task;
    private final AtomicBoolean inUse = new AtomicBoolean();
    private final AtomicReference<@Nullable Ring> ringsAt = new AtomicReference<>();

    /** The task runs on the watchdog's thread, and must never block. */
    public Alarm(Timekeeper time, Runnable task) {
        this(time, Runnable::run, task);
    }

    public Alarm(Timekeeper time, Executor executor, Runnable task) {
        this.time = time;
        this.executor = executor;
        this.task = task;
    }

    public void ringBy(long nanoTime) {
        if (!inUse.get() && inUse.compareAndSet(false, true)) {
            time.everySecond(this::ringUnasked);
        }
        for (Ring planned = ringsAt.get(); planned == null || nanoTime - planned.at() < 0; planned = ringsAt.get()) {
            Ring next = new Ring(nanoTime);
            if (ringsAt.compareAndSet(planned, next)) {
                time.schedule(Duration.ofNanos(Math.max(0, nanoTime - time.nanoTime())), () -> {
                    if (ringsAt.compareAndSet(next, null)) {
                        executor.execute(task);
                    }
                });
                return;
            }
        }
    }

    private void ringUnasked() {
        ringsAt.updateAndGet(planned -> planned != null && planned.at() - time.nanoTime() > 0 ? planned : null);
        executor.execute(task);
    }
}
