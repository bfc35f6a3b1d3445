package dev.singleinstance.internal.lease;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The starter's {@code LockManager}: the blocking calls on top of {@link LeaseManager}. Its static methods take any
 * manager, since an application may have replaced this one or put a proxy around it.
 */
public class ApplicationLocks implements LockManager {

    private final LeaseManager leases;

    ApplicationLocks(LeaseManager leases) {
        this.leases = leases;
    }

    /**
     * Acquires without blocking the caller. Another manager can only block, so it gets a background thread, which is
     * interrupted when {@code giveUp} completes. A lease that comes all the same is the caller's to close.
     */
    public static CompletableFuture<Optional<Lease>> acquire(
            LockManager locks, LockRequest request, Duration maxWait, CompletableFuture<?> giveUp, Timekeeper time) {
        if (locks.getClass() == ApplicationLocks.class) {
            return Futures.catching(() -> ((ApplicationLocks) locks).leases.waitFor(request, maxWait, giveUp, false))
                    .thenApply(lease -> lease.<Lease>map(HeldLease::keep));
        }
        CompletableFuture<Optional<Lease>> lease = new CompletableFuture<>();
        AtomicBoolean begun = new AtomicBoolean();
        FutureTask<Boolean> task = new FutureTask<>(() -> {
            if (begun.getAndSet(true)) {
                return false;
            }
            try {
                return lease.complete(
                        maxWait.isZero() ? locks.tryAcquire(request) : locks.tryAcquire(request, maxWait));
            } catch (InterruptedException | RuntimeException | Error e) {
                return lease.completeExceptionally(e);
            }
        });
        var unused = giveUp.whenComplete((value, failure) -> {
            if (begun.getAndSet(true)) {
                task.cancel(true);
            } else {
                lease.complete(Optional.empty());
            }
        });
        time.offload(task);
        return lease;
    }

    /** A try that a wait will follow if the lock is busy, so that only the wait's end counts in the meters. */
    public static Optional<Lease> tryBeforeWaiting(LockManager locks, LockRequest request) {
        return locks.getClass() == ApplicationLocks.class
                ? ((ApplicationLocks) locks).leases.acquireAndWait(request, false)
                : locks.tryAcquire(request);
    }

    /** Closes any manager's lease, on this thread if it may block. */
    public static CompletableFuture<?> release(Lease lease, boolean mayBlock, Timekeeper time) {
        return lease instanceof HeldLease held
                ? held.release(mayBlock)
                : CompletableFuture.runAsync(lease::close, mayBlock ? Runnable::run : time::offload);
    }

    @Override
    public Optional<Lease> tryAcquire(LockRequest request) {
        return leases.acquireAndWait(request, true);
    }

    @Override
    public Optional<Lease> tryAcquire(LockRequest request, Duration maxWait) throws InterruptedException {
        if (maxWait.isNegative()) {
            throw new IllegalArgumentException("A wait must not be negative, but is " + maxWait);
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (maxWait.isZero()) {
            return tryAcquire(request);
        }
        CompletableFuture<Boolean> giveUp = new CompletableFuture<>();
        CompletableFuture<Optional<HeldLease>> lease = leases.waitFor(request, maxWait, giveUp, true);
        try {
            return lease.get().map(HeldLease::keep);
        } catch (ExecutionException e) {
            // This throws the failure itself.
            return Futures.await(lease).map(HeldLease::keep);
        } catch (InterruptedException e) {
            giveUp.complete(true);
            Futures.await(lease.exceptionally(failure -> Optional.empty())).ifPresent(Lease::close);
            throw e;
        }
    }
}
