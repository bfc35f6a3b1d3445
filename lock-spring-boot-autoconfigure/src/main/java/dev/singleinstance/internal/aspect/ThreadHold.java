package dev.singleinstance.internal.aspect;

import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.scheduling.RegisteredTask;
import dev.singleinstance.internal.transaction.CommitCheck;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Lets later calls on one thread re-enter a {@link Hold}. They can do so while a guarded call or its transaction is
 * still open on that thread. A returned stage keeps the lock held but allows no re-entry, because the thread has moved
 * on to unrelated work, which must wait for the lock like any other caller.
 */
final class ThreadHold {

    private record Key(Thread thread, Hold.Key lock) {}

    // Not a ThreadLocal, because a transaction can complete on another thread.
    private static final Map<Key, ThreadHold> open = new ConcurrentHashMap<>();

    private final Key key;
    private final Hold hold;
    private final LossInterrupt interrupt;
    private final AtomicInteger onThread = new AtomicInteger();
    private volatile boolean inTransaction;

    private ThreadHold(Key key, Hold hold) {
        this.key = key;
        this.hold = hold;
        this.interrupt = new LossInterrupt(hold);
    }

    static ThreadHold of(Hold hold) {
        Key key = new Key(Thread.currentThread(), hold.key());
        ThreadHold entered = open.get(key);
        return entered != null && entered.hold.equals(hold) ? entered : new ThreadHold(key, hold);
    }

    /** The hold that a {@code @WithLock} call on this thread has now re-entered, or empty if it must take the lock. */
    static Optional<Hold> reenter(LockManager locks, LockRequest request) {
        for (Hold.Key lock : Hold.Key.forReentry(locks, request.name())) {
            ThreadHold entered = open.get(new Key(Thread.currentThread(), lock));
            if (entered != null && entered.hold.reenter(request)) {
                return Optional.of(entered.hold);
            }
        }
        // A registered task keeps a job's lock until it returns, and must not wait for itself.
        return RegisteredTask.runOf(request.name())
                .flatMap(run ->
                        run.lendLease().map(lease -> Hold.borrowed(locks, request.name(), lease, run::leaseGivenBack)));
    }

    LossInterrupt interrupt() {
        return interrupt;
    }

    /** False for a re-entry. */
    boolean enter() {
        open.put(key, this);
        return onThread.getAndIncrement() == 0;
    }

    void leave() {
        if (onThread.decrementAndGet() == 0) {
            open.remove(key, this);
        }
    }

    /** Keeps the hold until the caller's transaction, if there is one, completes. A loss by then rolls it back. */
    void joinTransaction() {
        // A job's run ends when the job returns, whatever transaction it was called in.
        if (!hold.isJobs() && !inTransaction && CommitCheck.join(new UntilCompletion())) {
            inTransaction = true;
            hold.retain();
            enter();
        }
    }

    private final class UntilCompletion extends CommitCheck.NeedsLease {

        UntilCompletion() {
            super(hold.lease());
        }

        /** The transaction that takes this one's place needs a check of its own. */
        @Override
        public void suspend() {
            inTransaction = false;
        }

        @Override
        public void resume() {
            inTransaction = true;
        }

        @Override
        public void afterCompletion(int status) {
            inTransaction = false;
            leave();
            Futures.await(hold.leave(true));
        }
    }
}
