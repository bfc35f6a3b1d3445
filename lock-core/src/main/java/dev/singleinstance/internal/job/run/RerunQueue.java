package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.store.JobId;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the last rerun of a key or a shard apart from all other reruns on this instance. Those that a crash has cut off
 * come due together, and one of them may have caused it. Side by side, that one would use up the reruns of all.
 */
final class RerunQueue {
    private record Rerun(boolean isLast, Supplier<CompletableFuture<Boolean>> call) {}

    /** They hold no worker, and are still due in the store, where another instance can take them. */
    private final Map<JobId, Rerun> waiting = new LinkedHashMap<>();

    private int running;
    private boolean lastIsRunning;

    /** Completes at once if it has to wait. The worker that ends the rerun in its way then runs it. */
    CompletableFuture<Boolean> run(JobId id, boolean isLast, Supplier<CompletableFuture<Boolean>> call) {
        synchronized (this) {
            waiting.put(id, new Rerun(isLast, call));
        }
        return runNext();
    }

    private CompletableFuture<Boolean> runNext() {
        Rerun next = take();
        return next == null
                ? completedFuture(true)
                : Futures.afterEither(Futures.catching(next.call()), (done, failure) -> {
                    leave();
                    return runNext();
                });
    }

    private synchronized @Nullable Rerun take() {
        Iterator<Rerun> oldestFirst = waiting.values().iterator();
        while (!lastIsRunning && oldestFirst.hasNext()) {
            Rerun next = oldestFirst.next();
            if (!next.isLast() || running == 0) {
                oldestFirst.remove();
                running++;
                lastIsRunning = next.isLast();
                return next;
            }
        }
        return null;
    }

    private synchronized void leave() {
        running--;
        lastIsRunning = false;
    }
}
