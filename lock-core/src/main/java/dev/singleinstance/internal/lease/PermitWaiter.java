package dev.singleinstance.internal.lease;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.OwnNames;
import dev.singleinstance.internal.store.Scope;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * One request for any of a lock's permits, each of which is a range of that lock. Requests that find none free queue for
 * a second lock, the <i>door</i>, and only its holder looks for a permit. So they are served in order of arrival, and the
 * store needs no rule for permits. The door only keeps the order: two requests past it still cannot get one permit.
 */
final class PermitWaiter {

    private static final long SHORTEST_PAUSE_NANOS = Duration.ofMillis(5).toNanos();
    private static final long LONGEST_PAUSE_NANOS = Duration.ofMillis(100).toNanos();

    private final Waiter.Shared shared;
    private final LockCalls calls;
    private final Timekeeper time;
    private final String name;
    private final LockRequest request;
    private final long start;
    private final long limit;
    private final CompletableFuture<?> giveUp;

    /** The name stands in for the request's. */
    PermitWaiter(
            Waiter.Shared shared, String name, LockRequest request, Duration maxWait, CompletableFuture<?> giveUp) {
        this.shared = shared;
        this.calls = shared.calls();
        this.time = shared.time();
        this.name = name;
        this.request = request;
        this.start = time.nanoTime();
        this.limit = TimeUnit.NANOSECONDS.convert(maxWait);
        this.giveUp = giveUp;
    }

    /** None while others wait for one. */
    static CompletableFuture<Integer> countFree(LockCalls calls, String name, int permits) {
        return calls.isBusy(OwnNames.doorOf(name))
                .thenCombine(
                        calls.claimedScopes(name),
                        (othersWait, claimed) ->
                                othersWait ? 0 : free(claimed, permits).size());
    }

    private static List<Scope> free(List<Scope> claimed, int permits) {
        return IntStream.rangeClosed(1, permits)
                .mapToObj(Scope::ofPermit)
                .filter(permit -> claimed.stream().noneMatch(permit::conflictsWith))
                .toList();
    }

    /** While nobody waits, a request goes past the door. Requests that come together then cannot turn each other away. */
    CompletableFuture<Optional<Grant>> start() {
        shared.manager().ensureOpen(request);
        return calls.isBusy(OwnNames.doorOf(name))
                .thenCompose(othersWait ->
                        othersWait ? completedFuture(Optional.<Grant>empty()) : takeFree(request.permits(), false))
                .thenCompose(grant -> grant.isPresent() || limit == 0 ? completedFuture(grant) : queueAtDoor());
    }

    /** Each try that fails has lost a permit to another request, so there need be no more tries than permits. */
    private CompletableFuture<Optional<Grant>> takeFree(int tries, boolean holdsDoor) {
        return calls.claimedScopes(name).thenCompose(claimed -> {
            List<Scope> free = free(claimed, request.permits());
            if (free.isEmpty()
                    && holdsDoor
                    && claimed.stream().allMatch(scope -> scope.permit().isEmpty())) {
                // The whole name is taken. Its holders pass it on from one to the next, so this needs a place among
                // them.
                return new Waiter(
                                shared, name, termsOf(Scope.ofPermit(1)), Duration.ofNanos(Math.max(0, left())), giveUp)
                        .start(calls);
            }
            if (free.isEmpty()) {
                return completedFuture(Optional.empty());
            }
            Scope permit = free.get(ThreadLocalRandom.current().nextInt(free.size()));
            Claim claim = shared.manager().claim(name, termsOf(permit));
            return Futures.afterEither(calls.acquire(claim), (grant, failure) -> {
                if (failure != null) {
                    shared.releases().add(claim);
                    return failedFuture(failure);
                }
                return grant.isPresent() || tries == 0 ? completedFuture(grant) : takeFree(tries - 1, holdsDoor);
            });
        });
    }

    private LockRequest termsOf(Scope permit) {
        return request.withPermits(1).withRange(permit.from(), permit.to());
    }

    private CompletableFuture<Optional<Grant>> queueAtDoor() {
        LockRequest terms = LockRequest.exclusive(request.name()).withTtl(QueuePosition.LASTS);
        return new Waiter(shared, OwnNames.doorOf(name), terms, Duration.ofNanos(Math.max(0, left())), giveUp)
                .start(calls)
                .thenCompose(granted -> {
                    if (granted.isEmpty()) {
                        return completedFuture(granted);
                    }
                    Claim door = granted.get().claim();
                    CompletableFuture<Optional<Grant>> permit = new CompletableFuture<>();
                    poll(SHORTEST_PAUSE_NANOS, permit);
                    keep(door, permit);
                    return Futures.andFinally(permit, () -> shared.releases().release(door, calls));
                });
    }

    /** The request goes on if it loses the door, since it is still the oldest. */
    private void keep(Claim door, CompletableFuture<?> until) {
        time.schedule(door.ttl().dividedBy(5), () -> {
            if (!until.isDone()) {
                var unused = calls.renew(door);
                keep(door, until);
            }
        });
    }

    private void poll(long pause, CompletableFuture<Optional<Grant>> result) {
        var unused = takeFree(request.permits(), true).whenComplete((grant, failure) -> {
            if (failure == null && (grant.isPresent() || isOver())) {
                result.complete(grant);
            } else if (failure != null && (isOver() || !Futures.isOutage(failure))) {
                result.completeExceptionally(Futures.cause(failure));
            } else if (!shared.manager().isOpen()) {
                result.completeExceptionally(LeaseManager.shutDown(request));
            } else {
                var unusedPause = shared.naps()
                        .cancelAt(time.nanoTime() + Math.min(pause, left()), new CompletableFuture<>())
                        .whenCompleteAsync(
                                (never, over) -> poll(Math.min(pause * 5 / 4, LONGEST_PAUSE_NANOS), result),
                                shared.checks());
            }
        });
    }

    private boolean isOver() {
        return left() <= 0 || giveUp.isDone();
    }

    private long left() {
        return limit - (time.nanoTime() - start);
    }
}
