package dev.singleinstance.internal.lease;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.WaveStore;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Grants leases, and answers for each until it is released. */
public final class LeaseManager implements AutoCloseable {

    private static final Log log = LogFactory.getLog(LeaseManager.class);

    private final StoreCalls store;
    private final LockCalls calls;
    private final LockCalls blockingCalls;
    private final Timekeeper time;
    private final Duration defaultTtl;
    private final String instance;
    private final Watchdog watchdog;
    private final ReleaseRetrier releases;
    private final Waiter.Shared waiters;

    /** Runs the application's {@code onLoss} actions. Those that block can keep only so many threads. */
    final Executor lossActions;

    final long overdueNanos;

    private volatile LeaseListener listener = LeaseListener.NONE;
    private volatile boolean closed;

    public LeaseManager(StoreCalls store, Timekeeper time, Duration defaultTtl, String instance) {
        this.store = store;
        this.calls = store.locks;
        this.blockingCalls = calls.blocking();
        this.time = time;
        this.defaultTtl = defaultTtl;
        this.instance = instance;
        this.overdueNanos = Futures.overdueAfter(store.timeout()).toNanos();
        this.watchdog = new Watchdog(calls, time, renewed -> listener.renewalEnded(renewed));
        this.releases = new ReleaseRetrier(calls, time);
        this.lossActions = new TaskQueue(time::offload, 64, Integer.MAX_VALUE, "onLoss actions");
        TaskQueue checks = new TaskQueue(time::offload, Integer.MAX_VALUE, "checks of waiters");
        this.waiters = new Waiter.Shared(this, calls, releases, time, new DeadlineTimer(time), checks);
    }

    /** A separate object, so that an application can replace its own {@code LockManager} and keep its jobs. */
    public LockManager forApplication() {
        return new ApplicationLocks(this);
    }

    /**
     * The lease, or empty if the lock is busy. The name stands in for the request's, since it may be a key's. Each lease
     * that a job gets here lapses unless it is told to {@link HeldLease#keep}.
     */
    public CompletableFuture<Optional<HeldLease>> acquire(String name, LockRequest terms) {
        return acquire(claim(name, terms), calls, true);
    }

    /**
     * Acquires a key's lock and, if the store can, writes its record in the same operation.
     *
     * @param written hears before the answer whether the record was written, if that is known
     */
    public CompletableFuture<Optional<HeldLease>> acquireWith(
            LockRequest terms, WaveStore.KeyWrite write, Consumer<Boolean> written) {
        Claim claim = claim(write.key().lockName(), terms);
        return acquire(claim, () -> calls.acquireWith(claim, write, written), true)
                .whenComplete((lease, failure) -> {
                    if (failure != null) {
                        // The first release can overtake the wave, which waits for its turn, for a connection and for
                        // its commit.
                        time.schedule(store.timeout().multipliedBy(3), () -> releases.add(claim));
                    }
                });
    }

    Optional<Lease> acquireAndWait(LockRequest request, boolean reportBusy) {
        return Futures.await(
                        request.permits() > 1
                                ? permit(request.name(), request, Duration.ZERO, new CompletableFuture<>(), reportBusy)
                                : acquire(claim(request), blockingCalls, reportBusy))
                .map(HeldLease::keep);
    }

    /**
     * The lease, or empty if the time ran out or {@code giveUp} completed first.
     *
     * @param mayBlock lets this thread wait for the first answer, which keeps a free lock's grant off the I/O thread
     */
    CompletableFuture<Optional<HeldLease>> waitFor(
            LockRequest request, Duration maxWait, CompletableFuture<?> giveUp, boolean mayBlock) {
        if (request.permits() > 1) {
            return permit(request.name(), request, maxWait, giveUp, true);
        }
        LockCalls first = mayBlock ? blockingCalls : calls;
        return maxWait.isZero()
                ? acquire(claim(request), first, true)
                : holding(
                        time.nanoTime(),
                        new Waiter(waiters, request.name(), request, maxWait, giveUp).start(first),
                        true);
    }

    /** One of the request's permits, of a lock that is the starter's own. */
    public CompletableFuture<Optional<HeldLease>> acquirePermit(String name, LockRequest terms, Duration maxWait) {
        return permit(name, terms, maxWait, new CompletableFuture<>(), false);
    }

    public CompletableFuture<Integer> countFreePermits(String name, int permits) {
        return PermitWaiter.countFree(calls, name, permits);
    }

    private CompletableFuture<Optional<HeldLease>> permit(
            String name, LockRequest request, Duration maxWait, CompletableFuture<?> giveUp, boolean reportBusy) {
        return holding(time.nanoTime(), new PermitWaiter(waiters, name, request, maxWait, giveUp).start(), reportBusy);
    }

    private CompletableFuture<Optional<HeldLease>> acquire(Claim claim, LockCalls via, boolean reportBusy) {
        return acquire(claim, () -> via.acquire(claim), reportBusy);
    }

    private CompletableFuture<Optional<HeldLease>> acquire(
            Claim claim, Supplier<CompletableFuture<Optional<Grant>>> ask, boolean reportBusy) {
        return holding(
                time.nanoTime(),
                ask.get().whenComplete((grant, failure) -> {
                    if (failure != null) {
                        releases.add(claim);
                    }
                }),
                reportBusy);
    }

    public Duration defaultTtl() {
        return defaultTtl;
    }

    public void setListener(LeaseListener listener) {
        this.listener = listener;
    }

    public int heldCount() {
        return watchdog.leases().size();
    }

    public String instance() {
        return instance;
    }

    /** Leases that are still open are lost, not released: their holders may still be at work. */
    @Override
    public void close() {
        closed = true;
        store.expectFailures();
        waiters.naps().close();
        watchdog.leases().forEach(lease -> lease.lose(LossReason.SHUTDOWN));
    }

    CompletableFuture<?> release(HeldLease lease, boolean blocks) {
        watchdog.forget(lease);
        return releases.release(lease.claim(), blocks ? blockingCalls : calls);
    }

    CompletableFuture<Boolean> releaseWith(HeldLease lease, WaveStore.KeyWrite write) {
        return calls.releaseWith(lease.claim(), write).thenApply(released -> {
            if (released) {
                watchdog.forget(lease);
            }
            return released;
        });
    }

    OptionalLong fence(HeldLease lease) {
        return Futures.await(calls.fence(lease.claim()));
    }

    void lost(HeldLease lease, LossReason reason) {
        watchdog.forget(lease);
        listener.lost(reason);
        String name = lease.name();
        time.log(() -> log.warn("The lease on " + quote(name) + " was lost: " + reason));
    }

    private Claim claim(LockRequest request) {
        return claim(request.name(), request);
    }

    Claim claim(String name, LockRequest request) {
        ensureOpen(request);
        return new Claim(name, request, request.ttl().orElse(defaultTtl), instance);
    }

    boolean isOpen() {
        return !closed;
    }

    void ensureOpen(LockRequest request) {
        if (closed) {
            throw shutDown(request);
        }
    }

    static LockStoreException shutDown(LockRequest request) {
        return new LockStoreException(
                "Could not acquire " + quote(request.name()) + ": the application has shut down", null);
    }

    private CompletableFuture<Optional<HeldLease>> holding(
            long start, CompletableFuture<Optional<Grant>> answer, boolean reportBusy) {
        return answer.whenComplete((grant, failure) -> {
                    if (failure != null || grant.isPresent() || reportBusy) {
                        report(start, failure == null ? grant : Optional.empty(), failure);
                    }
                })
                .thenApply(grant -> grant.map(this::hold));
    }

    private void report(long start, Optional<Grant> grant, @Nullable Throwable failure) {
        LeaseListener.Answer answer = grant.isPresent()
                ? LeaseListener.Answer.GRANTED
                : failure != null && Futures.cause(failure) instanceof LockStoreException
                        ? LeaseListener.Answer.FAILED
                        : LeaseListener.Answer.BUSY;
        listener.acquisitionEnded(answer, Duration.ofNanos(time.nanoTime() - start));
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
