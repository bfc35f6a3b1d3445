package dev.singleinstance.internal.aspect;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockManager;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.declaration.GuardedMethod;
import dev.singleinstance.internal.declaration.LockMethods.Need;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.lease.ApplicationLocks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.springframework.util.ReflectionUtils;

/**
 * Gets one call all its locks, or none. Every call takes them in the order of their names, so no two wait for each other.
 * Its operations follow one another, so it needs no lock of its own.
 */
final class LockTaking {

    private final LockManager locks;
    private final Timekeeper time;
    private final Caller caller;
    private final Optional<Firing> firing;
    private final List<Need> needs;
    private final long start;
    private final Map<Need, Hold> held = new HashMap<>();
    private final List<Hold> reentered = new ArrayList<>();

    /** Re-enters the locks that the caller holds. */
    LockTaking(LockManager locks, Timekeeper time, Caller caller, List<Need> needs) {
        this.locks = locks;
        this.time = time;
        this.caller = caller;
        this.firing = caller.firing();
        this.needs = needs;
        this.start = time.real().nanoTime();
        try {
            for (Need need : needs) {
                caller.reenter(locks, need.request()).ifPresent(hold -> {
                    held.put(need, hold);
                    reentered.add(hold);
                });
            }
        } catch (RuntimeException | Error e) {
            var unused = giveUp(false);
            throw e;
        }
    }

    boolean hasAll() {
        return held.size() == needs.size();
    }

    /** The method must then run on the thread that holds that lock. */
    boolean hasReentered() {
        return !reentered.isEmpty();
    }

    boolean mayWait() {
        return needs.stream()
                .anyMatch(need -> !held.containsKey(need) && !need.maxWait().isZero());
    }

    /** Takes locks on this thread until one is busy. */
    void takeFree() {
        try {
            for (Need need : missing()) {
                Optional<Lease> lease = ApplicationLocks.tryBeforeWaiting(locks, need.request());
                if (lease.isEmpty()) {
                    return;
                }
                add(need, lease);
            }
        } catch (RuntimeException | Error e) {
            Futures.await(giveUp(true));
            throw e;
        }
    }

    /** Waits on this thread. */
    void take(GuardedMethod method) throws InterruptedException {
        try {
            for (Need need : missing()) {
                add(need, acquire(need, method));
            }
        } catch (InterruptedException | RuntimeException | Error e) {
            Futures.await(giveUp(true));
            throw e;
        }
    }

    /** Holds no thread while it waits. */
    CompletableFuture<?> takeLater(CompletableFuture<?> cancelled) {
        CompletableFuture<?> all = completedFuture(true);
        for (Need need : missing()) {
            all = all.thenCompose(
                            before -> ApplicationLocks.acquire(locks, need.request(), waitLeft(need), cancelled, time))
                    .thenAccept(lease -> add(need, lease));
        }
        return all.handle((done, failure) -> failure)
                .thenCompose(failure -> failure == null
                        ? completedFuture(true)
                        : giveUp(false).thenCompose(released -> failedFuture(Futures.cause(failure))));
    }

    /** To be called once it has all. */
    CallContext contextOf(InterceptedCall call) {
        return new CallContext(
                call,
                needs.stream().map(this::holdOf).toList(),
                firing,
                needs.stream().filter(Need::interruptOnLoss).map(this::holdOf).toList());
    }

    private Hold holdOf(Need need) {
        return requireNonNull(held.get(need));
    }

    private List<Need> missing() {
        return needs.stream()
                .filter(need -> !held.containsKey(need))
                .sorted(Comparator.comparing(need -> need.request().name()))
                .toList();
    }

    private Optional<Lease> acquire(Need need, GuardedMethod method) throws InterruptedException {
        Duration wait = waitLeft(need);
        try {
            return wait.isZero() ? locks.tryAcquire(need.request()) : locks.tryAcquire(need.request(), wait);
        } catch (InterruptedException e) {
            if (ReflectionUtils.declaresException(method.method(), InterruptedException.class)) {
                throw e;
            }
            Thread.currentThread().interrupt();
            throw new LockBusyException(
                    "The wait for the lock " + quote(need.request().name()) + " was interrupted");
        }
    }

    /** The time spent on the locks before this one counts. */
    private Duration waitLeft(Need need) {
        Duration left = held.size() == reentered.size()
                ? need.maxWait()
                : need.maxWait().minusNanos(time.real().nanoTime() - start);
        return left.isNegative() ? Duration.ZERO : left;
    }

    /** A lock that was lost during this wait counts as not granted, since the method has not begun. */
    private void add(Need need, Optional<Lease> lease) {
        List<Hold> before = List.copyOf(held.values());
        held.put(
                need,
                Hold.ofLock(
                        locks,
                        need.request(),
                        lease.orElseThrow(() -> new LockBusyException(
                                "The lock " + quote(need.request().name()) + " was still busy after "
                                        + need.maxWait().toMillis() + " ms")),
                        time));
        before.forEach(hold -> hold.lease().ensureHeld());
    }

    private CompletableFuture<?> giveUp(boolean mayBlock) {
        reentered.forEach(caller::giveBack);
        return Hold.leaveAll(List.copyOf(held.values()), mayBlock);
    }
}
