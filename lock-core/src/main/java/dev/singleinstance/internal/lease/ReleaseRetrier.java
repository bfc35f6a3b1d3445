package dev.singleinstance.internal.lease;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Claims that nobody owns but that the store may still hold, after an acquire or a release with an unknown outcome.
 * They are released one at a time, so that an outage costs one retry loop. Each would expire by itself: this only frees
 * its lock sooner.
 */
final class ReleaseRetrier {
    private static final Duration RETRY = Duration.ofMillis(200);

    private final LockCalls calls;
    private final Timekeeper time;
    private final TaskQueue queue;

    ReleaseRetrier(LockCalls calls, Timekeeper time) {
        this.calls = calls;
        this.time = time;
        this.queue = new TaskQueue(time::offload, 10_000, "releases of locks that will expire anyway");
    }

    /** Completes after one attempt, when the lock is normally free, and leaves the rest to the background. Never fails. */
    CompletableFuture<?> release(Claim claim, LockCalls via) {
        return via.release(claim).handle((released, failure) -> {
            if (failure != null) {
                add(claim);
            }
            return true;
        });
    }

    void add(Claim claim) {
        add(claim, time.nanoTime() + claim.ttl().toNanos());
    }

    private void add(Claim claim, long expiresAt) {
        queue.submit(() -> time.nanoTime() - expiresAt > 0
                ? completedFuture(true)
                : calls.release(claim).thenApply(released -> true).exceptionallyCompose(failure -> {
                    add(claim, expiresAt);
                    CompletableFuture<Boolean> paused = new CompletableFuture<>();
                    time.schedule(RETRY, () -> paused.complete(true));
                    return paused;
                }));
    }
}
