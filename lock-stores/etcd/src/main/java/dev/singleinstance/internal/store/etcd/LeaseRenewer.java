package dev.singleinstance.internal.store.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.store.Claim;
import io.etcd.jetcd.api.LeaseKeepAliveResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Restarts holders' leases. A holder counts its ttl from when it asked, so success must mean that etcd restarted the lease
 * after that moment.
 *
 * <p>etcd's gRPC proxy makes this hard. It sends keep-alives of its own on one stream, and passes on the next reply for the
 * lease, even a late one to an earlier keep-alive. If none comes, it answers with the time that the lease has left.
 */
final class LeaseRenewer {

    /** The proxy repeats an unanswered keep-alive this often, so a slower reply may have others behind it. */
    private static final Duration PROXY_REPEATS_AFTER = Duration.ofMillis(500);

    /** A quicker reply came from etcd. The proxy answers by itself after six seconds. */
    private static final Duration PROXY_WAITS_AT_LEAST = Duration.ofSeconds(5);

    /** Claims for which a late reply may still come. Weak, since a claim can end without a release. */
    private final Set<Claim> unsettled = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /**
     * A keep-alive alone proves little: a leader that has been deposed still answers it. The read needs a quorum, and an
     * equal term shows that the leader which answered is the one that counts. A later one restarts every lease.
     */
    CompletableFuture<Boolean> renew(Etcd etcd, ClaimKey claimKey) {

        return restart(etcd, claimKey).thenCompose(kept -> {
            boolean prompt = !hasPassed(PROXY_REPEATS_AFTER, kept.sentAt());
            return etcd.read(Etcd.key(claimKey.key())).thenApply(read -> {
                if (read.getKvsCount() == 0 || read.getKvs(0).getLease() != claimKey.holdingLease()) {
                    return false;
                }
                if (kept.reply().getHeader().getRaftTerm() != read.getHeader().getRaftTerm()) {
                    throw Failure.inconclusive("the leader changed during the renewal");
                }
                // Only now: the read shows that the end of the keep-alive's stream, sent before it, has arrived.
                if (prompt) {
                    unsettled.remove(claimKey.claim());
                }
                return kept.reply().getTTL() > 0;
            });
        });
    }

    /** For a claim that finds the holding lease of its earlier attempt. False if that has ended. */
    CompletableFuture<Boolean> resume(Etcd etcd, ClaimKey claimKey) {
        return restart(etcd, claimKey).thenApply(kept -> kept.reply().getTTL() > 0);
    }

    private record Kept(LeaseKeepAliveResponse reply, long sentAt) {}

    private CompletableFuture<Kept> restart(Etcd etcd, ClaimKey claimKey) {
        CompletableFuture<?> drained = unsettled.add(claimKey.claim()) ? completedFuture(true) : drainLateReplies(etcd);
        return drained.thenCompose(done -> {
            long sentAt = System.nanoTime();
            return etcd.keepAlive(claimKey.holdingLease()).thenApply(reply -> {
                if (reply.getTTL() > 0 && reply.getTTL() < claimKey.holdingSeconds()) {
                    throw Failure.inconclusive("a proxy answered the keep-alive without renewing the lease");
                }
                return new Kept(reply, sentAt);
            });
        });
    }

    /** Replies keep their order, so the one for a lease that nobody has asked about comes after all earlier ones. */
    private static CompletableFuture<?> drainLateReplies(Etcd etcd) {
        long sentAt = System.nanoTime();
        return etcd.keepAlive(ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE))
                .thenRun(() -> {
                    if (hasPassed(PROXY_WAITS_AT_LEAST, sentAt)) {
                        throw Failure.inconclusive("etcd is slow to answer keep-alives");
                    }
                });
    }

    private static boolean hasPassed(Duration time, long since) {
        return System.nanoTime() - since >= time.toNanos();
    }
}
