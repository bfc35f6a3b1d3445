package dev.singleinstance.internal.lease;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Claims that nobody owns but that the store may still hold, after an acquire or a release with an unknown outcome.
 * They are released one at a time, so that an outage costs one retry loop. Each would expire by itself: this only frees
 * its lock sooner.
 */
final class Orphans {

    private static final int CAPACITY = 10_000;
    private static final Duration RETRY = Duration.ofMillis(200);

    private record Orphan(Claim claim, long expiresAt) {}

    private final StoreCalls calls;
    private final Timekeeper time;
    private final Deque<Orphan> queue = new ArrayDeque<>();
    private boolean draining;

    Orphans(StoreCalls calls, Timekeeper time) {
        this.calls = calls;
        this.time = time;
    }

    /** Waits for one attempt, so that the lock is normally free on return, and leaves the rest to the background. */
    void releaseNow(Claim claim) {
        try {
            calls.release(claim);
        } catch (LockStoreException e) {
            add(claim);
        }
    }

    synchronized void add(Claim claim) {
        if (queue.size() < CAPACITY) {
            queue.add(new Orphan(claim, time.nanoTime() + claim.ttl().toNanos()));
        }
        if (!draining) {
            draining = true;
            time.schedule(Duration.ZERO, this::releaseNext);
        }
    }

    private void releaseNext() {
        Orphan orphan = next();
        if (orphan == null) {
            return;
        }
        var unused = calls.releaseLater(orphan.claim()).whenComplete((released, failure) -> {
            if (failure != null) {
                putBack(orphan);
            }
            time.schedule(failure == null ? Duration.ZERO : RETRY, this::releaseNext);
        });
    }

    private synchronized @Nullable Orphan next() {
        Orphan orphan;
        do {
            orphan = queue.poll();
        } while (orphan != null && time.nanoTime() - orphan.expiresAt() > 0);
        draining = orphan != null;
        return orphan;
    }

    private synchronized void putBack(Orphan orphan) {
        queue.add(orphan);
    }
}
