package dev.singleinstance.internal.store.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.Waker;
import io.etcd.jetcd.api.Compare;
import io.etcd.jetcd.api.KeyValue;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Takes, keeps and ends claims. A claim holds when its key is on its holding lease and its turn has come. */
final class ClaimProtocol {

    private record BlockerWatch(String blocker, CompletableFuture<?> ended) {}

    private final LeaseRenewer renewals = new LeaseRenewer();
    private final Map<Claim, BlockerWatch> watches = new ConcurrentHashMap<>();

    /** Claims for which a write may still land, and whether they waited. Weak, since a claim can end without a release. */
    private final Map<Claim, Boolean> written = Collections.synchronizedMap(new WeakHashMap<>());

    /** Looks first, so that a busy lock costs no write and bars nobody. */
    CompletableFuture<Boolean> acquire(Etcd etcd, ClaimKey claimKey) {
        Claim claim = claimKey.claim();
        if (written.containsKey(claim)) {
            // The first attempt's write or withdrawal may still land, so no answer about this claim can be trusted.
            return failedFuture(Failure.inconclusive("the connection to etcd broke during the request"));
        }
        return etcd.readQueue(claimKey.folder()).thenCompose(queue -> {
            if (queue.blockerOf(claim).isPresent()) {
                return completedFuture(false);
            }
            written.put(claim, false);
            // At a tick the whole fleet finds the lock free. A loser's key would bar everyone until it was withdrawn.
            Compare unopposed = claim.scope().excludesAll()
                    ? Etcd.isEmpty(claimKey.folder())
                    : Etcd.lastWrittenAt(claimKey.key(), 0);
            return put(etcd, claimKey, unopposed, claimKey.holdingLease(), claimKey.holdingSeconds())
                    .thenCompose(placed -> {
                        boolean granted = holds(claimKey, placed);
                        // A short lease without a key is cheaper left to expire.
                        return granted || (placed.entryOf(claim).isEmpty() && claimKey.holdingSeconds() <= 60)
                                ? completedFuture(granted)
                                : etcd.revoke(claimKey.holdingLease()).thenApply(revoked -> false);
                    });
        });
    }

    CompletableFuture<QueueResult> queue(Etcd etcd, ClaimKey claimKey, Duration patience, Waker waker) {

        return keepsWaiting(etcd, claimKey)
                .thenCompose(waiting -> waiting
                        ? completedFuture(QueueResult.WAITING)
                        : etcd.readQueue(claimKey.folder())
                                .thenCompose(queue -> advance(etcd, claimKey, queue, patience, waker)));
    }

    CompletableFuture<Boolean> renew(Etcd etcd, ClaimKey claimKey) {
        return renewals.renew(etcd, claimKey);
    }

    CompletableFuture<?> release(Etcd etcd, ClaimKey claimKey) {
        CompletableFuture<Boolean> waited = written.getOrDefault(claimKey.claim(), false)
                ? etcd.revoke(claimKey.waitingLease())
                : completedFuture(false);
        return etcd.revoke(claimKey.holdingLease()).thenCombine(waited, (one, other) -> true);
    }

    /** Conflicting claims are granted in order of arrival, so the revision of that is the token. */
    CompletableFuture<OptionalLong> fence(Etcd etcd, ClaimKey claimKey) {
        return etcd.read(Etcd.key(claimKey.key()))
                .thenApply(read -> read.getKvsList().stream()
                        .filter(stored -> stored.getLease() == claimKey.holdingLease())
                        .mapToLong(KeyValue::getCreateRevision)
                        .findAny());
    }

    void stopWatching(Claim claim) {
        BlockerWatch watch = watches.remove(claim);
        if (watch != null) {
            watch.ended().cancel(false);
        }
    }

    /** The short way for a check that finds nothing changed. It does not trust the watch, which may be silently dead. */
    private CompletableFuture<Boolean> keepsWaiting(Etcd etcd, ClaimKey claimKey) {
        BlockerWatch watch = watches.get(claimKey.claim());
        if (watch == null || watch.ended().isDone()) {
            return completedFuture(false);
        }
        return etcd.keepAlive(claimKey.waitingLease())
                .thenCombine(
                        etcd.read(Etcd.key(watch.blocker()).setCountOnly(true)),
                        (kept, blocker) -> kept.getTTL() > 0 && blocker.getCount() > 0);
    }

    /** The queue that is passed in may be out of date. Only the one that a write gives back decides a grant or a wait. */
    private CompletableFuture<QueueResult> advance(
            Etcd etcd, ClaimKey claimKey, ClaimQueue queue, Duration patience, Waker waker) {
        Claim claim = claimKey.claim();
        stopWatching(claim);
        if (queue.blockerOf(claim).isEmpty()) {
            // The move succeeds only if the key still exists, which shows that the lease it waited on was alive.
            return place(etcd, claimKey, queue, claimKey.holdingLease(), claimKey.holdingSeconds())
                    .thenCompose(placed -> holds(claimKey, placed)
                            ? completedFuture(QueueResult.GRANTED)
                            : advance(etcd, claimKey, placed, patience, waker));
        }
        if (queue.entryOf(claim).isEmpty() && queue.isFull()) {
            return completedFuture(QueueResult.QUEUE_FULL);
        }
        written.put(claim, true);
        // Rounded down, since etcd takes up to half a second to notice an expiry.
        return place(etcd, claimKey, queue, claimKey.waitingLease(), Math.max(1, patience.toSeconds()))
                .thenCompose(placed -> {
                    Optional<ClaimQueue.Entry> blocker = placed.blockerOf(claim);
                    if (blocker.isEmpty() || !isOn(claimKey.waitingLease(), claim, placed)) {
                        return advance(etcd, claimKey, placed, patience, waker);
                    }
                    CompletableFuture<?> ended =
                            etcd.watchDeletion(blocker.get().key(), placed.revision());
                    watches.put(claim, new BlockerWatch(blocker.get().key(), ended));
                    // A watch that fails wakes nobody, or a lasting failure would spin. The next check opens another.
                    var unused = ended.thenRun(waker::wake);
                    return completedFuture(QueueResult.WAITING);
                });
    }

    /** Starts the lease and puts the key on it: at its old place in the queue if it has one, and otherwise at the end. */
    private CompletableFuture<ClaimQueue> place(
            Etcd etcd, ClaimKey claimKey, ClaimQueue queue, long lease, long seconds) {
        // Conditional on the last write, so that a late one cannot move a holder back to its waiting lease.
        long seen =
                queue.entryOf(claimKey.claim()).map(ClaimQueue.Entry::lastWrite).orElse(0L);
        return put(etcd, claimKey, Etcd.lastWrittenAt(claimKey.key(), seen), lease, seconds);
    }

    private CompletableFuture<ClaimQueue> put(
            Etcd etcd, ClaimKey claimKey, Compare condition, long lease, long seconds) {
        return etcd.createLease(lease, seconds)
                .thenCompose(created -> created ? completedFuture(true) : restart(etcd, claimKey, lease))
                .thenCompose(started -> etcd.putIfThenReadQueue(
                        condition, Etcd.put(claimKey.key(), claimKey.value(), lease), claimKey.folder()));
    }

    private CompletableFuture<Boolean> restart(Etcd etcd, ClaimKey claimKey, long lease) {
        CompletableFuture<Boolean> restarted = lease == claimKey.holdingLease()
                ? renewals.resume(etcd, claimKey)
                : etcd.keepAlive(lease).thenApply(kept -> kept.getTTL() > 0);
        return restarted.thenApply(alive -> {
            if (!alive) {
                throw Failure.inconclusive("the lease of an earlier attempt is being revoked");
            }
            return true;
        });
    }

    private static boolean holds(ClaimKey claimKey, ClaimQueue queue) {
        return isOn(claimKey.holdingLease(), claimKey.claim(), queue)
                && queue.blockerOf(claimKey.claim()).isEmpty();
    }

    private static boolean isOn(long lease, Claim claim, ClaimQueue queue) {
        return queue.entryOf(claim).filter(entry -> entry.lease() == lease).isPresent();
    }
}
