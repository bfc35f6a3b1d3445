package dev.singleinstance.internal.store;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The part of a {@link LockStore} that queues claims. A claim leaves the queue by {@link LeaseStore#release}. */
public interface WaitingStore {

    int MAX_WAITERS = 10_000;

    /**
     * Grants the claim for its ttl if it conflicts with no holder and no earlier waiter. Otherwise queues it, or keeps its
     * place, for as long as the patience lasts.
     */
    CompletableFuture<QueueResult> queue(Claim claim, Duration patience, Waker waker);
}
