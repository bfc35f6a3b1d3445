package dev.singleinstance.internal.lease;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One wait for a lock, which holds no thread. No message from the store is relied on to come: every nap is bounded, and
 * ends in a check that also keeps the waiter's place. Its operations follow one another, so they need no lock.
 */
final class Waiter {

    /**
     * What the waiters of one manager share.
     *
     * @param checks takes a check off the thread that ended the nap, which may be inside the store or be the watchdog's
     */
    record Shared(
            LeaseManager manager,
            LockCalls calls,
            ReleaseRetrier releases,
            Timekeeper time,
            DeadlineTimer naps,
            Executor checks) {}

    private static final long CHECK_NANOS = Duration.ofMillis(500).toNanos();

    private final Shared shared;
    private final Timekeeper time;
    private final String name;
    private final LockRequest request;
    private final long start;
    private final long limit;
    private final CompletableFuture<?> giveUp;
    private final CompletableFuture<Optional<Grant>> result = new CompletableFuture<>();
    private volatile CompletableFuture<Boolean> bell = new CompletableFuture<>();
    private @Nullable QueuePosition place;
    private boolean storeHasAnswered;

    /** The name stands in for the request's. */
    Waiter(Shared shared, String name, LockRequest request, Duration maxWait, CompletableFuture<?> giveUp) {
        this.shared = shared;
        this.time = shared.time();
        this.name = name;
        this.request = request;
        this.start = time.nanoTime();
        this.limit = TimeUnit.NANOSECONDS.convert(maxWait);
        this.giveUp = giveUp;
    }

    /** Completes with the grant, or else once the claim has left the queue. Only the first check uses these calls. */
    CompletableFuture<Optional<Grant>> start(LockCalls first) {
        var unused = giveUp.whenComplete((value, failure) -> wake());
        check(first);
        return result;
    }

    private void wake() {
        bell.complete(true);
    }

    private void check(LockCalls via) {
        if (giveUp.isDone()) {
            leave(null);
            return;
        }
        try {
            shared.manager().ensureOpen(request);
            place = place != null ? place : new QueuePosition(shared.manager().claim(name, request), time, this::wake);
        } catch (LockStoreException shutDown) {
            leave(shutDown);
            return;
        }
        QueuePosition asking = place;
        long sentAt = time.nanoTime();
        var unused = via.queue(asking.claim(), QueuePosition.LASTS, asking).whenComplete((grant, failure) -> {
            if (failure == null) {
                asking.kept(sentAt);
                answered(asking, grant);
            } else {
                failed(asking, Futures.cause(failure));
            }
        });
    }

    private void answered(QueuePosition asking, Optional<Grant> answer) {
        storeHasAnswered = true;
        Optional<Grant> grant = answer.or(asking::grant);
        if (grant.isPresent()) {
            result.complete(grant);
        } else if (left() > 0) {
            nap();
        } else {
            leave(null);
        }
    }

    private void failed(QueuePosition asking, Throwable failure) {
        if (!(failure instanceof LockStoreException)) {
            leave(failure);
            return;
        }
        // This claim is being released. A wait that goes on needs another, which that release cannot hit.
        shared.releases().add(asking.claim());
        place = null;
        if (storeHasAnswered && left() > 0) {
            nap();
        } else {
            leave(failure);
        }
    }

    /** A hand-over completes the wait on the thread that brings it, so that it costs a blocked caller one wake-up. */
    private void nap() {
        CompletableFuture<Boolean> nap = bell;
        Executor next = nap.isDone() ? Runnable::run : shared.checks();

        var unused = shared.naps()
                .cancelAt(time.nanoTime() + Math.min(left(), CHECK_NANOS), nap)
                .handle((rung, over) -> {
                    bell = new CompletableFuture<>();
                    QueuePosition own = place;
                    Optional<Grant> grant = own == null ? Optional.empty() : own.grant();
                    if (grant.isPresent()) {
                        result.complete(grant);

                    } else {
                        next.execute(() -> check(shared.calls()));
                    }
                    return true;
                });
    }

    private void leave(@Nullable Throwable failure) {
        CompletableFuture<?> left =
                place == null ? completedFuture(true) : shared.releases().release(place.claim(), shared.calls());
        var unused = left.thenApply(released ->
                failure == null ? result.complete(Optional.empty()) : result.completeExceptionally(failure));
    }

    private long left() {
        return limit - (time.nanoTime() - start);
    }
}
