package dev.singleinstance.internal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Starts tasks in the background and in order, a limited number at a time. It holds a thread only while a task is
 * running. If an {@code Error} takes its thread away, the next task that is added sets it going again.
 */
public final class TaskQueue implements Executor {

    private static final Log log = LogFactory.getLog(TaskQueue.class);
    private static final CompletableFuture<?> DONE = completedFuture(true);

    private final Executor threads;
    private final int width;
    private final int capacity;
    private final String contents;
    private final Queue<Supplier<CompletableFuture<?>>> tasks = new ArrayDeque<>();
    private int busy;
    private boolean overflowed;

    /** One task at a time. Those beyond the capacity are dropped, with a warning that calls them {@code contents}. */
    public TaskQueue(Executor threads, int capacity, String contents) {
        this(threads, 1, capacity, contents);
    }

    /** @param width how many tasks run at once */
    public TaskQueue(Executor threads, int width, int capacity, String contents) {
        this.threads = threads;
        this.width = width;
        this.capacity = capacity;
        this.contents = contents;
    }

    @Override
    public void execute(Runnable task) {
        submit(() -> {
            task.run();
            return DONE;
        });
    }

    /** The task counts as running until its future has completed. */
    public void submit(Supplier<CompletableFuture<?>> task) {
        boolean firstDropped = false;
        boolean hasRoom;
        synchronized (this) {
            if (tasks.size() < capacity) {
                tasks.add(task);
            } else if (!overflowed) {
                overflowed = true;
                firstDropped = true;
            }
            hasRoom = busy < width;
            busy += hasRoom ? 1 : 0;
        }
        if (hasRoom) {
            drainInBackground();
        }
        if (firstDropped) {
            threads.execute(() -> log.warn(capacity + " " + contents + " were waiting, so further ones are dropped"));
        }
    }

    private void drainInBackground() {
        try {
            threads.execute(this::drain);
        } catch (Error noThread) {
            leave();
            throw noThread;
        }
    }

    private void drain() {
        for (var task = next(); task != null; task = next()) {
            try {
                CompletableFuture<?> done = task.get();
                if (!done.isDone()) {
                    var unused = done.whenComplete((value, failure) -> drainInBackground());
                    return;
                }
            } catch (RuntimeException | Error e) {
                try {
                    log.error("One of the " + contents + " failed", e);
                } catch (Error noMemory) {
                    // The other tasks matter more than the line.
                }
            }
        }
    }

    private synchronized @Nullable Supplier<CompletableFuture<?>> next() {
        var task = tasks.poll();
        if (task == null) {
            overflowed = false;
            leave();
        }
        return task;
    }

    private synchronized void leave() {
        busy--;
    }
}
