package dev.singleinstance.internal.store.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.Standing;
import dev.singleinstance.internal.store.Waker;
import io.etcd.jetcd.api.KeyValue;
import io.grpc.Status;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Takes, keeps and ends claims. A claim holds when its key is on its holding lease and its turn has come. */
final class Claims {

    private record Watch(String blocker, CompletableFuture<?> ended) {}

    private final Map<Claim, Watch> watches = new ConcurrentHashMap<>();

    /** Looks first, so that a busy lock costs no write and bars nobody. */
    CompletableFuture<Boolean> acquire(Etcd etcd, Ticket ticket) {
        Claim claim = ticket.claim();
        if (claim.mayBeListed()) {
            // The first attempt's write or withdrawal may still land, so no answer about this claim can be trusted.
            return failedFuture(Status.ABORTED
                    .withDescription("the connection to etcd broke during the request")
                    .asRuntimeException());
        }
        return line(etcd, ticket).thenCompose(line -> {
            if (line.blockerOf(claim).isPresent()) {
                return completedFuture(false);
            }
            claim.markListed();
            return place(etcd, ticket, line, ticket.holdingLease(), ticket.holdingSeconds())
                    .thenCompose(placed -> holds(ticket, placed)
                            ? completedFuture(true)
                            : etcd.revoke(ticket.holdingLease()).thenApply(revoked -> false));
        });
    }

    CompletableFuture<Standing> queue(Etcd etcd, Ticket ticket, Duration patience, Waker waker) {
        return keepsWaiting(etcd, ticket)
                .thenCompose(waiting -> waiting
                        ? completedFuture(Standing.WAITING)
                        : line(etcd, ticket).thenCompose(line -> advance(etcd, ticket, line, patience, waker)));
    }

    /**
     * A keep-alive alone proves little: a leader that has been deposed still answers it. The read needs a quorum, and an
     * equal term shows that the leader which answered is the one that counts. A later one restarts every lease.
     */
    CompletableFuture<Boolean> renew(Etcd etcd, Ticket ticket) {
        return etcd.keepAlive(ticket.holdingLease())
                .thenCompose(kept -> etcd.read(Etcd.key(ticket.key())).thenApply(read -> {
                    if (read.getKvsCount() == 0 || read.getKvs(0).getLease() != ticket.holdingLease()) {
                        return false;
                    }
                    if (kept.getHeader().getRaftTerm() != read.getHeader().getRaftTerm()) {
                        throw Status.ABORTED
                                .withDescription("the leader changed during the renewal")
                                .asRuntimeException();
                    }
                    return kept.getTTL() > 0;
                }));
    }

    CompletableFuture<?> release(Etcd etcd, Ticket ticket) {
        CompletableFuture<Boolean> waited =
                ticket.claim().mayBeListed() ? etcd.revoke(ticket.waitingLease()) : completedFuture(false);
        return etcd.revoke(ticket.holdingLease()).thenCombine(waited, (one, other) -> true);
    }

    /** Conflicting claims are granted in order of arrival, so the revision of that is the token. */
    CompletableFuture<OptionalLong> fence(Etcd etcd, Ticket ticket) {
        return etcd.read(Etcd.key(ticket.key()))
                .thenApply(read -> read.getKvsList().stream()
                        .filter(stored -> stored.getLease() == ticket.holdingLease())
                        .mapToLong(KeyValue::getCreateRevision)
                        .findAny());
    }

    void stopWatching(Claim claim) {
        Watch watch = watches.remove(claim);
        if (watch != null) {
            watch.ended().cancel(false);
        }
    }

    /** The short way for a check that finds nothing changed. It does not trust the watch, which may be silently dead. */
    private CompletableFuture<Boolean> keepsWaiting(Etcd etcd, Ticket ticket) {
        Watch watch = watches.get(ticket.claim());
        if (watch == null || watch.ended().isDone()) {
            return completedFuture(false);
        }
        return etcd.keepAlive(ticket.waitingLease())
                .thenCombine(
                        etcd.read(Etcd.key(watch.blocker()).setCountOnly(true)),
                        (kept, blocker) -> kept.getTTL() > 0 && blocker.getCount() > 0);
    }

    private CompletableFuture<Standing> advance(Etcd etcd, Ticket ticket, Line line, Duration patience, Waker waker) {
        Claim claim = ticket.claim();
        stopWatching(claim);
        if (line.blockerOf(claim).isEmpty()) {
            // The move succeeds only if the key still exists, which shows that the lease it waited on was alive.
            return place(etcd, ticket, line, ticket.holdingLease(), ticket.holdingSeconds())
                    .thenCompose(placed -> holds(ticket, placed)
                            ? completedFuture(Standing.GRANTED)
                            : advance(etcd, ticket, placed, patience, waker));
        }
        if (line.entryOf(claim).isEmpty() && line.isFull()) {
            return completedFuture(Standing.QUEUE_FULL);
        }
        claim.markListed();
        // Rounded down, since etcd takes up to half a second to notice an expiry.
        return place(etcd, ticket, line, ticket.waitingLease(), Math.max(1, patience.toSeconds()))
                .thenCompose(placed -> {
                    Optional<Line.Entry> blocker = placed.blockerOf(claim);
                    if (blocker.isEmpty() || placed.entryOf(claim).isEmpty()) {
                        return advance(etcd, ticket, placed, patience, waker);
                    }
                    CompletableFuture<?> ended =
                            etcd.watchDeletion(blocker.get().key(), placed.revision());
                    watches.put(claim, new Watch(blocker.get().key(), ended));
                    // A watch that fails wakes nobody, or a lasting failure would spin. The next check opens another.
                    var unused = ended.thenRun(waker::wake);
                    return completedFuture(Standing.WAITING);
                });
    }

    /** Starts the lease and puts the key on it: at its old place in the line if it has one, and otherwise at the end. */
    private static CompletableFuture<Line> place(Etcd etcd, Ticket ticket, Line line, long lease, long seconds) {
        // Conditional on the last write, so that a late one cannot move a holder back to its waiting lease.
        long seen = line.entryOf(ticket.claim()).map(Line.Entry::lastWrite).orElse(0L);
        return etcd.startLease(lease, seconds)
                .thenCompose(started -> etcd.putIfThenRead(
                        Etcd.lastWrittenAt(ticket.key(), seen),
                        Etcd.put(ticket.key(), ticket.value(), lease),
                        Etcd.under(ticket.folder())))
                .thenApply(Line::of);
    }

    private static CompletableFuture<Line> line(Etcd etcd, Ticket ticket) {
        return etcd.read(Etcd.under(ticket.folder())).thenApply(Line::of);
    }

    private static boolean holds(Ticket ticket, Line line) {
        return line.entryOf(ticket.claim())
                        .filter(entry -> entry.lease() == ticket.holdingLease())
                        .isPresent()
                && line.blockerOf(ticket.claim()).isEmpty();
    }
}
