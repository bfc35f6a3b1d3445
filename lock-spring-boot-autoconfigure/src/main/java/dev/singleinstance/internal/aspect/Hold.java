package dev.singleinstance.internal.aspect;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.ApplicationLocks;
import dev.singleinstance.internal.lease.HeldLease;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A lease and the count of its users: the calls that took or re-entered it, and the transactions that they ran in. The
 * last user to leave releases it.
 */
public final class Hold {

    /** A job's lease comes from no {@code LockManager}. */
    public record Key(@Nullable LockManager locks, String name) {

        /** Where a {@code @WithLock} call looks for a hold to re-enter. A job holds the lock of its own name. */
        static List<Key> forReentry(LockManager locks, String name) {
            return List.of(new Key(locks, name), new Key(null, name));
        }
    }

    /** How much of a name is held. */
    private enum Reach {
        ALL,
        SHARE,
        PERMIT;

        static Reach of(LockRequest request) {
            return request.mode() == LockMode.SHARED ? SHARE : request.permits() > 1 ? PERMIT : ALL;
        }
    }

    private final Key key;
    private final Lease lease;
    private final Reach reach;
    private final Function<Boolean, CompletableFuture<?>> release;
    private final AtomicInteger users = new AtomicInteger(1);
    private final Set<Runnable> watchers = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean listening = new AtomicBoolean();
    private volatile boolean lost;

    private Hold(Key key, Lease lease, Reach reach, Function<Boolean, CompletableFuture<?>> release) {
        this.key = key;
        this.lease = lease;
        this.reach = reach;
        this.release = release;
    }

    /** Whoever makes a hold is its first user. */
    static Hold ofLock(LockManager locks, LockRequest request, Lease lease, Timekeeper time) {
        return new Hold(
                new Key(locks, request.name()),
                lease,
                Reach.of(request),
                mayBlock -> ApplicationLocks.release(lease, mayBlock, time));
    }

    /**
     * The hold of a job's run, under the name of its record. For a shard that is not the job's name, so a nested
     * {@code @WithLock} on the job's name does not re-enter: the shard holds only one range of that lock.
     */
    static Hold ofJob(String name, Lease lease, Supplier<CompletableFuture<?>> finishRun) {
        return new Hold(new Key(null, name), lease, Reach.ALL, mayBlock -> finishRun.get());
    }

    static Hold borrowed(LockManager locks, String name, Lease lease, Supplier<CompletableFuture<?>> giveBack) {
        return new Hold(new Key(locks, name), lease, Reach.ALL, mayBlock -> giveBack.get());
    }

    public Key key() {
        return key;
    }

    public Lease lease() {
        return lease;
    }

    boolean isJobs() {
        return key.locks() == null;
    }

    boolean isHeld() {
        return users.get() > 0 && lease.isHeld();
    }

    /** Adds a nested call as a user. False if the hold has ended, so that the call must take the lock. */
    boolean reenter(LockRequest wanted) {
        if (users.get() == 0) {
            return false;
        }
        if (reach != Reach.ALL && reach != Reach.of(wanted)) {
            throw new IllegalStateException("The caller " + (reach == Reach.SHARE ? "shares" : "has a permit of")
                    + " the lock " + quote(key.name()) + " and would wait for itself to "
                    + (wanted.mode() == LockMode.SHARED ? "share it" : "get it exclusively")
                    + ". Take it exclusively in the outer method.");
        }
        lease.ensureHeld();
        return retain();
    }

    /** Adds a user, unless the last one has left. */
    public boolean retain() {
        return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    /** Completes when the lock is released, or at once if others still use it. */
    public CompletableFuture<?> leave(boolean mayBlock) {
        return users.decrementAndGet() == 0 ? release.apply(mayBlock) : completedFuture(true);
    }

    public static CompletableFuture<?> leaveAll(List<Hold> holds, boolean mayBlock) {
        return leaveFrom(0, holds, mayBlock);
    }

    /** Needs no memory before it reaches each hold, since the method may have used it all. */
    private static CompletableFuture<?> leaveFrom(int index, List<Hold> holds, boolean mayBlock) {
        if (index == holds.size()) {
            return completedFuture(true);
        }
        CompletableFuture<?> first;
        CompletableFuture<?> rest;
        try {
            first = holds.get(index).leave(mayBlock);
        } finally {
            rest = leaveFrom(index + 1, holds, mayBlock);
        }
        return CompletableFuture.allOf(first, rest);
    }

    /** Like {@link Lease#onLoss}, but it may run twice, and can be undone: a lease would keep each nested call's action. */
    void watch(Runnable onLoss) {
        watchers.add(onLoss);
        if (listening.compareAndSet(false, true)) {
            Consumer<LossReason> tell = reason -> {
                lost = true;
                watchers.forEach(Runnable::run);
            };
            if (lease instanceof HeldLease own) {
                own.onLossAtOnce(tell);
            } else {
                lease.onLoss(tell);
            }
        }
        if (lost) {
            onLoss.run();
        }
    }

    void unwatch(Runnable onLoss) {
        watchers.remove(onLoss);
    }
}
