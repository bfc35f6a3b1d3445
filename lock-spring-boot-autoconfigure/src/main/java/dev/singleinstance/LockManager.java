package dev.singleinstance;

import java.time.Duration;
import java.util.Optional;

/** Grants leases on named locks to application code. Jobs take their locks from the same names. */
public interface LockManager {

    /**
     * Takes the lock if it is free now, and no conflicting request is waiting for it.
     *
     * @return the lease, which the caller must close, or empty if the lock is busy
     * @throws LockStoreException if the store could not be asked
     */
    Optional<Lease> tryAcquire(LockRequest request);

    /**
     * Waits for the lock, in order of arrival. Leases are not re-entrant: a thread can wait for its own.
     *
     * @return the lease, which the caller must close, or empty if the time ran out
     * @throws LockStoreException if the store could not be asked at the start of the wait, or at its end
     * @throws LockBusyException if 10,000 requests are waiting for this lock already
     * @throws IllegalArgumentException if {@code maxWait} is negative
     * @throws InterruptedException if the thread is interrupted; it has then left the queue
     */
    Optional<Lease> tryAcquire(LockRequest request, Duration maxWait) throws InterruptedException;
}
