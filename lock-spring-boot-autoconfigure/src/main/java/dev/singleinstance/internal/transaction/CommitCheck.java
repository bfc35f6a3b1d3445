package dev.singleinstance.internal.transaction;

import static java.util.Objects.requireNonNullElse;

import dev.singleinstance.Lease;
import dev.singleinstance.internal.aspect.CallContext;
import dev.singleinstance.internal.aspect.GuardedCall;
import dev.singleinstance.internal.jpa.OpenSessions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Writes the schedules that a transaction has changed, and rolls it back if a lease that it depends on is lost.
 *
 * <p>A listener's {@code beforeCommit} is Spring's last call before the commit, after those to every synchronization.
 * Spring answers an exception from it with a rollback, provided that it is no {@code TransactionException}.
 */
public final class CommitCheck implements TransactionExecutionListener {

    /** One serves every application context, since all that it knows is on the thread. */
    static final CommitCheck INSTANCE = new CommitCheck();

    /** Ties a caller's transaction, which began before the guarded call, to that call's lease. */
    public static class NeedsLease implements TransactionSynchronization {

        private final Lease needed;

        public NeedsLease(Lease needed) {
            this.needed = needed;
        }

        /** The only check under a transaction manager that lacks the listener. */
        @Override
        public void beforeCommit(boolean readOnly) {
            needed.ensureHeld();
        }
    }

    /** How many transactions of managers that have this listener are open on the thread. */
    private static final ThreadLocal<@Nullable Integer> open = new ThreadLocal<>();

    private CommitCheck() {}

    static boolean isWatching() {
        return open.get() != null;
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        count(transaction, failure == null ? 1 : 0);
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        count(transaction, -1);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        count(transaction, -1);
    }

    private static void count(TransactionExecution transaction, int change) {
        int count = requireNonNullElse(open.get(), 0) + (transaction.isNewTransaction() ? change : 0);
        if (count > 0) {
            open.set(count);
        } else {
            open.remove();
        }
    }

    /** False if the thread is in no transaction. */
    public static boolean join(NeedsLease need) {
        boolean active = TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive();
        if (active) {
            TransactionSynchronizationManager.registerSynchronization(need);
        }
        return active;
    }

    /** Read-only transactions too: that flag is a hint, under which some databases still write. */
    @Override
    public void beforeCommit(TransactionExecution transaction) {
        if (!transaction.isNewTransaction()) {
            return; // A savepoint, which commits nothing.
        }
        List<Lease> leases = neededLeases();
        Optional<PendingSchedules> schedules = PendingSchedules.ofThisThread();
        if (!leases.isEmpty() || schedules.filter(pending -> !pending.isEmpty()).isPresent()) {
            leases.forEach(Lease::ensureHeld);
            flush(transaction);
        }
        schedules.ifPresent(pending -> pending.commitsNext(transaction));
        leases.forEach(Lease::ensureHeld);
    }

    private static List<Lease> neededLeases() {
        List<Lease> leases = new ArrayList<>();
        for (CallContext call : GuardedCall.onThisThread()) {
            call.ensureAlive();
            call.vital().forEach(hold -> leases.add(hold.lease()));
        }
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            for (TransactionSynchronization each : TransactionSynchronizationManager.getSynchronizations()) {
                if (each instanceof NeedsLease need) {
                    leases.add(need.needed);
                }
            }
        }
        return leases;
    }

    /**
     * JPA and Hibernate write inside the commit, where they can wait for a row lock long after the check. Other managers
     * would pass the flush on to synchronizations, which have closed their sessions by now.
     */
    private static void flush(TransactionExecution transaction) {
        if (transaction instanceof DefaultTransactionStatus status
                && status.getTransaction().getClass().getName().startsWith("org.springframework.orm.")
                && !status.isReadOnly()
                && !status.isRollbackOnly()
                && !OpenSessions.flushOnlyByHand()) {
            status.flush();
        }
    }
}
