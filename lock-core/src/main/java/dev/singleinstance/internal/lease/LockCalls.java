package dev.singleinstance.internal.lease;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Batcher;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.Scope;
import dev.singleinstance.internal.store.Waker;
import dev.singleinstance.internal.store.WaveStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The part of {@link StoreCalls} that takes, keeps and ends claims, which only this package may do. */
final class LockCalls {
    private final LockStore store;
    private final StoreCall.Terms terms;

    /** By job. */
    private final Map<String, Batcher<WaveStore.Move, Boolean>> waves = new ConcurrentHashMap<>();

    LockCalls(LockStore store, StoreCall.Terms terms) {
        this.store = store;
        this.terms = terms;
    }

    /**
     * The same calls for a thread that would wait for them anyway. Each returns a completed future, so that what follows runs
     * on that thread and not on the one I/O thread that all callers share.
     */
    LockCalls blocking() {
        return new LockCalls(store, terms.blocking());
    }

    CompletableFuture<Optional<Grant>> acquire(Claim claim) {
        return granting(claim, call -> acquire(call, claim));
    }

    /**
     * Tries a wave first, and then the lock alone.
     *
     * @param written hears, before the answer, whether the write was made. It hears nothing after a failure, not even if a
     *     repeat gets the lock: others may have had it in between
     */
    CompletableFuture<Optional<Grant>> acquireWith(Claim claim, WaveStore.KeyWrite write, Consumer<Boolean> written) {
        AtomicReference<@Nullable Boolean> known = new AtomicReference<>();
        return granting(claim, call -> {
                    known.set(null);
                    return call.firstFailure() != null
                            ? acquire(call, claim)
                            : call.send(inWave(new WaveStore.Move(claim, true, write)))
                                    .thenCompose(done -> {
                                        known.set(done);
                                        return done ? completedFuture(true) : acquire(call, claim);
                                    });
                })
                .thenApply(grant -> {
                    Optional.ofNullable(known.get()).ifPresent(written);
                    return grant;
                });
    }

    /** Whether a wave has made the write and the release. Never fails: the ordinary calls then find out what happened. */
    CompletableFuture<Boolean> releaseWith(Claim claim, WaveStore.KeyWrite write) {
        return terms.inessential(() -> inWave(new WaveStore.Move(claim, false, write)))
                .exceptionally(failure -> false);
    }

    /** Empty while the claim waits. */
    CompletableFuture<Optional<Grant>> queue(Claim claim, Duration patience, Waker waker) {
        return granting(
                claim,
                call -> call.send(store.queue(claim, patience, waker)).thenApply(result -> {
                    if (result == QueueResult.QUEUE_FULL) {
                        throw new LockBusyException("The lock " + quote(claim.name()) + " has " + LockStore.MAX_WAITERS
                                + " waiters, which is the most allowed");
                    }
                    return result == QueueResult.GRANTED;
                }));
    }

    CompletableFuture<OptionalLong> fence(Claim claim) {
        return terms.call("get a fencing token for", claim.name(), () -> store.fence(claim));
    }

    CompletableFuture<?> release(Claim claim) {
        return terms.call("release", claim.name(), () -> store.release(claim));
    }

    CompletableFuture<Boolean> renew(Claim claim) {
        return renewal(claim).withoutRepeat(call -> call.send(store.renew(claim)));
    }

    OptionalInt renewalGroup(Claim claim) {
        return store.renewalGroup(claim);
    }

    CompletableFuture<List<Boolean>> renewTogether(List<Claim> claims) {
        return renewal(claims.get(0)).withoutRepeat(call -> call.send(store.renewTogether(claims)));
    }

    CompletableFuture<Boolean> isBusy(String name) {
        return terms.call("look at", name, () -> store.isBusy(name));
    }

    CompletableFuture<List<Scope>> claimedScopes(String name) {
        return terms.call("look at", name, () -> store.claimedScopes(name));
    }

    CompletableFuture<?> probe() {
        // One name keeps to one node of a Cluster. If another check has it, "busy" has proved nothing.
        String name = "lockStore:health";
        return probe(name)
                .thenCompose(granted -> granted ? completedFuture(true) : probe(name + ":" + UUID.randomUUID()));
    }

    private CompletableFuture<Boolean> probe(String name) {
        Claim claim = new Claim(
                LockRequest.exclusive(name), terms.timeout().multipliedBy(2).plusSeconds(1), "health check");
        return Futures.afterEither(acquire(claim), (grant, failure) -> {
            if (failure != null) {
                var unused = release(claim);
                return failedFuture(failure);
            }
            return grant.isEmpty() ? completedFuture(false) : release(claim).thenApply(released -> true);
        });
    }

    /** On a repeat, the holder in the way may be our own first attempt. */
    private CompletableFuture<Boolean> acquire(StoreCall call, Claim claim) {
        return call.send(store.acquire(claim))
                .thenCompose(granted -> granted || call.firstFailure() == null
                        ? completedFuture(granted)
                        : call.send(store.renew(claim)));
    }

    private CompletableFuture<Boolean> inWave(WaveStore.Move move) {
        return waves.computeIfAbsent(
                        move.write().key().job(),
                        job -> new Batcher<>(
                                WaveStore.LARGEST_WAVE,
                                terms.timeout(),
                                terms.time(),
                                moves -> terms.within(terms.timeout(), store.wave(moves))))
                .add(move, () -> false);
    }

    /** At most a quarter of the ttl, which leaves the watchdog time for another attempt. */
    private StoreCall renewal(Claim claim) {
        return new StoreCall(
                terms,
                "renew",
                claim.name(),
                Duration.ofNanos(Math.min(terms.timeout().toNanos(), claim.ttl().toNanos() / 4)));
    }

    private CompletableFuture<Optional<Grant>> granting(
            Claim claim, Function<StoreCall, CompletableFuture<Boolean>> attempt) {
        return new StoreCall(terms, OutageLog.ACQUIRE, claim.name()).withOneRepeat(call -> {
            long sentAt = terms.time().nanoTime();
            return attempt.apply(call).thenApply(granted -> {
                if (granted && terms.time().nanoTime() - sentAt > claim.ttl().toNanos() / 2) {
                    throw new CompletionException(
                            new TimeoutException("the grant took more than half of its ttl to arrive"));
                }
                return granted ? Optional.of(new Grant(claim, sentAt, claim.ttl())) : Optional.empty();
            });
        });
    }
}
