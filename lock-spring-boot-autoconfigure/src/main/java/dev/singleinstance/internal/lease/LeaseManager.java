package dev.singleinstance.internal.lease;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Grants leases, and answers for each until it is released. */
public final class LeaseManager implements AutoCloseable {

    private static final Log log = LogFactory.getLog(LeaseManager.class);

    private final StoreCalls calls;
    private final Timekeeper time;
    private final Duration defaultTtl;
    private final String instance;
    private final Watchdog watchdog;
    private final Orphans orphans;
    private volatile boolean closed;

    public LeaseManager(StoreCalls calls, Timekeeper time, Duration defaultTtl, String instance) {
        this.calls = calls;
        this.time = time;
        this.defaultTtl = defaultTtl;
        this.instance = instance;
        this.watchdog = new Watchdog(calls, time);
        this.orphans = new Orphans(calls, time);
    }

    /** A separate object, so that an application can replace its own {@code LockManager} and keep its jobs. */
    public LockManager forApplication() {
        return new LockManager() {
            @Override
            public Optional<Lease> tryAcquire(LockRequest request) {
                return acquire(request).map(Lease.class::cast);
            }

            @Override
            public Optional<Lease> tryAcquire(LockRequest request, Duration maxWait) throws InterruptedException {
                if (maxWait.isNegative()) {
                    throw new IllegalArgumentException("A wait must not be negative, but is " + maxWait);
                }
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                return maxWait.isZero()
                        ? tryAcquire(request)
                        : new Waiter(calls, orphans, () -> claim(request))
                                .await(maxWait)
                                .map(LeaseManager.this::hold);
            }
        };
    }

    /** The lease, or empty if the lock is busy. */
    public Optional<HeldLease> acquire(LockRequest request) {
        Claim claim = claim(request);
        try {
            return calls.acquire(claim).map(this::hold);
        } catch (LockStoreException e) {
            orphans.add(claim);
            throw e;
        }
    }

    public Duration ttlOf(LockRequest request) {
        return request.ttl().orElse(defaultTtl);
    }

    public String instance() {
        return instance;
    }

    /** Leases that are still open are lost, not released: their holders may still be at work. */
    @Override
    public void close() {
        closed = true;
        watchdog.leases().forEach(lease -> lease.lose(LossReason.SHUTDOWN));
    }

    void release(HeldLease lease) {
        watchdog.forget(lease);
        orphans.releaseNow(lease.claim());
    }

    OptionalLong fence(HeldLease lease) {
        return calls.fence(lease.claim());
    }

    void lost(HeldLease lease, LossReason reason) {
        watchdog.forget(lease);
        // Logging is I/O, and this may be the watchdog's thread.
        time.offload(() -> log.warn("The lease on " + quote(lease.name()) + " was lost: " + reason));
    }

    private Claim claim(LockRequest request) {
        if (closed) {
            throw new LockStoreException(
                    "Could not acquire " + quote(request.name()) + ": the application has shut down", null);
        }
        return new Claim(request, ttlOf(request), instance);
    }

    private HeldLease hold(Grant grant) {
        HeldLease lease = new HeldLease(grant, this, time);
        watchdog.watch(lease);
        if (closed) {
            lease.lose(LossReason.SHUTDOWN);
        }
        return lease;
    }
}
