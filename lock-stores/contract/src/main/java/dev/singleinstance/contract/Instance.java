package dev.singleinstance.contract;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.LockStore;
import java.time.Duration;
import java.util.Optional;

/** One application's view of the store. */
record Instance(LockStore store, LockManager locks) {

    Optional<Lease> tryLock(String name, long ttlMillis) {
        return locks.tryAcquire(LockRequest.exclusive(name).withTtl(Duration.ofMillis(ttlMillis)));
    }
}
