package dev.singleinstance;

import java.util.Optional;

/** Grants leases on named locks to application code. Jobs take their locks from the same names. */
public interface LockManager {

    /**
     * Takes the lock if it is free now.
     *
     * @return the lease, which the caller must close, or empty if the lock is busy
     * @throws LockStoreException if the store could not be asked
     */
    Optional<Lease> tryAcquire(LockRequest request);
}
