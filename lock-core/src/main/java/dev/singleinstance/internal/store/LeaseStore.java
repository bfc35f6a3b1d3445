package dev.singleinstance.internal.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** The part of a {@link LockStore} that takes, keeps and ends a hold on a lock. */
public interface LeaseStore {

    /** Grants the claim for its ttl if it conflicts with no holder and no waiter. */
    CompletableFuture<Boolean> acquire(Claim claim);

    /** Restarts the ttl if the claim holds the lock, and never brings a lock back. */
    CompletableFuture<Boolean> renew(Claim claim);

    /** A number that is equal for claims that can be renewed together, or empty to renew this one alone. No I/O. */
    default OptionalInt renewalGroup(Claim claim) {
        return OptionalInt.empty();
    }

    /**
     * Renews claims of one ttl and one renewal group in one call. A false says nothing about its claim, which must then be
     * renewed alone.
     */
    default CompletableFuture<List<Boolean>> renewTogether(List<Claim> claims) {
        return completedFuture(Collections.nCopies(claims.size(), false));
    }

    /** Ends the claim's hold or its wait, and lets waiters move up. */
    CompletableFuture<?> release(Claim claim);

    /** A number above that of every earlier conflicting holder, or empty if the claim does not hold the lock. */
    CompletableFuture<OptionalLong> fence(Claim claim);
}
