package dev.singleinstance.internal.lease;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.store.Claim;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * One thread's wait for a lock. A message from the store is only a hint: every sleep is bounded, and ends in a check
 * that also keeps the waiter's place. A grant counts only when such a check returns it, with a fresh ttl.
 */
final class Waiter {

    private static final Duration CHECK_INTERVAL = Duration.ofMillis(500);

    /** With the check of the waiter behind, a dead waiter is out of the way within 3 s. */
    private static final Duration PLACE_LASTS = Duration.ofMillis(2500);

    private final StoreCalls calls;
    private final Orphans orphans;
    private final Supplier<Claim> claims;
    private final Semaphore woken = new Semaphore(0);

    /** The supplier makes a new claim each time, and throws if the application has shut down. */
    Waiter(StoreCalls calls, Orphans orphans, Supplier<Claim> claims) {
        this.calls = calls;
        this.orphans = orphans;
        this.claims = claims;
    }

    Optional<Grant> await(Duration maxWait) throws InterruptedException {
        long start = System.nanoTime();
        long limit = TimeUnit.NANOSECONDS.convert(maxWait);
        Claim claim = null;
        boolean storeHasAnswered = false;
        try {
            while (true) {
                LockStoreException failure = null;
                claim = claim == null ? claims.get() : claim;
                try {
                    Optional<Grant> grant = calls.queue(claim, PLACE_LASTS, woken::release);
                    if (grant.isPresent()) {
                        claim = null;
                        return grant;
                    }
                    storeHasAnswered = true;
                } catch (LockStoreException e) {
                    // This claim is being released. A wait that goes on needs another, which that release cannot hit.
                    orphans.add(claim);
                    claim = null;
                    failure = e;
                }
                if ((failure != null && !storeHasAnswered) || !sleep(limit - (System.nanoTime() - start))) {
                    if (failure != null) {
                        throw failure;
                    }
                    return Optional.empty();
                }
            }
        } finally {
            if (claim != null) {
                orphans.releaseNow(claim);
            }
        }
    }

    /** Whether there was time left, and so a reason to check again. */
    private boolean sleep(long nanosLeft) throws InterruptedException {

        var unused = woken.tryAcquire(Math.min(nanosLeft, CHECK_INTERVAL.toNanos()), TimeUnit.NANOSECONDS);
        woken.drainPermits();
        return nanosLeft > 0;
    }
}
