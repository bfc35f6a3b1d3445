package dev.singleinstance;

import java.time.Duration;
import java.util.Optional;

/**
 * Takes named locks from your own code. Inject it as a bean. Jobs and {@link WithLock} methods use the same names, so
 * holding the lock that has a job's name keeps that job from running. A lease that is still open when the beans are
 * destroyed is lost, and its lock left to expire.
 */
public interface LockManager {

    /**
     * Takes the lock if it is free now, and no conflicting request is waiting for it.
     *
     * @return the lease, which the caller must close, or empty if the lock is busy
     * @throws LockStoreException if the store failed or did not answer
     */
    Optional<Lease> tryAcquire(LockRequest request);

    /**
     * Waits for the lock. Waiters are served in order of arrival. Leases are not re-entrant: a thread that asks for a
     * lock which it already holds waits like any other. While the store is down, the call can exceed {@code maxWait} by up
     * to three times {@code lock.command-timeout}.
     *
     * <p>Except on etcd, a lock that is handed to a waiter has a short lease until its first renewal, some 25 ms later.
     * A freeze or a store failure just then loses it, whatever the ttl.
     *
     * @return the lease, which the caller must close, or empty if the time ran out
     * @throws LockStoreException if the store failed or did not answer at the start of the wait, or at its end
     * @throws LockBusyException if 10,000 requests are waiting for this lock already
     * @throws IllegalArgumentException if {@code maxWait} is negative
     * @throws InterruptedException if the thread is interrupted; it has then left the queue
     */
    Optional<Lease> tryAcquire(LockRequest request, Duration maxWait) throws InterruptedException;
}
