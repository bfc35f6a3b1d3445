package dev.singleinstance.internal.store;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Single atomic steps on a store. No method blocks, retries or keeps a deadline: the caller gives up by cancelling the
 * future. A failed or cancelled step may still have taken effect.
 */
public interface LockStore extends AutoCloseable {

    /** Grants the lock for the claim's ttl if it is free. */
    CompletableFuture<Boolean> acquire(Claim claim);

    /** Restarts the ttl if the claim holds the lock, and never brings a lock back. */
    CompletableFuture<Boolean> renew(Claim claim);

    /** Frees the lock if the claim holds it. */
    CompletableFuture<?> release(Claim claim);

    /** Reads a job's record from the primary. */
    CompletableFuture<Optional<String>> readRecord(String job);

    /**
     * Replaces a job's record if it equals {@code expected}, where null stands for no record. A write that starts a run
     * must be as safe from a failover as a grant is, and is not to be repeated once refused.
     */
    CompletableFuture<Boolean> writeRecord(String job, @Nullable String expected, String next, boolean startsRun);

    @Override
    void close();
}
