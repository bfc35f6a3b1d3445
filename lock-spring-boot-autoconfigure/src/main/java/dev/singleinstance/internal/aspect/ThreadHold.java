package dev.singleinstance.internal.aspect;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockMode;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A {@code @WithLock} lease that its thread can re-enter. Calls and transactions keep it open to re-entry. A returned stage
 * only keeps it held: the thread has moved on to other work, which must wait like anybody's.
 */
final class ThreadHold {

    private record Key(Thread thread, LockManager locks, String name) {}

    // Not a ThreadLocal, because a transaction can complete on another thread.
    private static final Map<Key, ThreadHold> open = new ConcurrentHashMap<>();

    private final Key key;
    private final Lease lease;
    private final LockMode mode;
    private final AtomicInteger onThread = new AtomicInteger();
    private final AtomicInteger users = new AtomicInteger();
    private volatile boolean inTransaction;

    ThreadHold(LockManager locks, String name, Lease lease, LockMode mode) {
        this.key = new Key(Thread.currentThread(), locks, name);
        this.lease = lease;
        this.mode = mode;
    }

    static Optional<ThreadHold> find(LockManager locks, String name) {
        return Optional.ofNullable(open.get(new Key(Thread.currentThread(), locks, name)));
    }

    Lease lease() {
        return lease;
    }

    /** Lets a nested call in, or throws. */
    ThreadHold reentered(LockMode wanted) {
        if (mode == LockMode.SHARED && wanted == LockMode.EXCLUSIVE) {
            throw new IllegalStateException("This thread shares the lock " + quote(key.name())
                    + " and would wait for itself to get it exclusively. Take it exclusively in the outer method.");
        }
        lease.ensureHeld();
        return this;
    }

    /** To be matched by one {@link #leaveThread} and one {@link #finish}. */
    void enter() {
        open.put(key, this);
        onThread.incrementAndGet();
        users.incrementAndGet();
        if (!inTransaction
                && TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive()) {
            inTransaction = true;
            enter();
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    lease.ensureHeld();
                }

                @Override
                public void afterCompletion(int status) {
                    inTransaction = false;
                    leaveThread();
                    finish();
                }
            });
        }
    }

    void leaveThread() {
        if (onThread.decrementAndGet() == 0) {
            open.remove(key, this);
        }
    }

    void finish() {
        if (users.decrementAndGet() == 0) {
            lease.close();
        }
    }
}
