package dev.singleinstance.internal.transaction;

import dev.singleinstance.internal.job.rules.KeyChange;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The changes of schedule that one transaction has asked for. A store in the transaction's own database gets them just
 * before the commit, through its connection. Any other gets them right after the commit.
 */
final class PendingSchedules implements TransactionSynchronization {

    private record Pending(ScheduleWriter writer, KeyChange change) {}

    private final List<Pending> pending = new ArrayList<>();
    private final List<Runnable> afterCommit = new ArrayList<>();
    private final IdentityHashMap<Object, Integer> sizeAtSavepoint = new IdentityHashMap<>();
    private @Nullable TransactionExecution committing;
    private boolean committed;

    /** Empty if the thread is in no transaction that can still write. */
    static Optional<PendingSchedules> ofThisThread() {
        if (!TransactionSynchronizationManager.isSynchronizationActive()
                || !TransactionSynchronizationManager.isActualTransactionActive()
                || TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            return Optional.empty();
        }
        PendingSchedules own = TransactionSynchronizationManager.getSynchronizations().stream()
                .filter(PendingSchedules.class::isInstance)
                .map(PendingSchedules.class::cast)
                .findAny()
                .orElseGet(PendingSchedules::register);
        if (own.committed) {
            // The caller is another callback, and its change must come after these.
            own.writeRest();
        }
        return Optional.of(own).filter(open -> !open.committed);
    }

    private static PendingSchedules register() {
        PendingSchedules own = new PendingSchedules();
        TransactionSynchronizationManager.registerSynchronization(own);
        // The first callback, so that all others find the transaction over.
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public int getOrder() {
                return Ordered.HIGHEST_PRECEDENCE;
            }

            @Override
            public void afterCommit() {
                own.committed = true;
            }
        });
        return own;
    }

    void add(ScheduleWriter writer, KeyChange change) {
        pending.add(new Pending(writer, change));
        if (committing != null) {
            // From an entity listener, in the flush that is part of the commit.
            writeIn(committing);
        }
    }

    boolean isEmpty() {
        return pending.isEmpty();
    }

    /** All callbacks before the commit have been made. */
    void commitsNext(TransactionExecution transaction) {
        committing = transaction;
        writeIn(transaction);
        // The last callback, since a failure of the store must not keep others from being called.
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                writeRest();
            }
        });
    }

    private void writeIn(@Nullable TransactionExecution transaction) {
        for (ScheduleWriter writer :
                pending.stream().map(Pending::writer).distinct().toList()) {
            List<KeyChange> changes = pending.stream()
                    .filter(one -> one.writer().equals(writer))
                    .map(Pending::change)
                    .toList();
            writer.writeIn(transaction, changes).ifPresent(rest -> {
                pending.removeIf(one -> one.writer().equals(writer));
                afterCommit.add(rest);
            });
        }
    }

    @Override
    public void savepoint(Object savepoint) {
        sizeAtSavepoint.put(savepoint, pending.size());
    }

    /** A savepoint that is not known was set before the first change. */
    @Override
    public void savepointRollback(Object savepoint) {
        pending.subList(Math.min(pending.size(), sizeAtSavepoint.getOrDefault(savepoint, 0)), pending.size())
                .clear();
    }

    /** This and the next are for a manager that is no bean, and so lacks the {@link CommitCheck}. */
    @Override
    public void beforeCommit(boolean readOnly) {
        if (!CommitCheck.isWatching()) {
            writeIn(null);
        }
    }

    @Override
    public void afterCommit() {
        if (committing == null) {
            writeRest();
        }
    }

    /** One change that fails does not keep the others from being tried, unless the store is down. */
    private void writeRest() {
        List<Pending> all = List.copyOf(pending);
        pending.clear();
        afterCommit.forEach(Runnable::run);
        afterCommit.clear();
        RuntimeException first = null;
        for (Pending one : all) {
            try {
                one.writer().writeNow(one.change());
            } catch (IllegalStateException damaged) {
                first = first == null ? damaged : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    /** If an earlier callback has thrown, this is the only one that is still called. */
    @Override
    public void afterCompletion(int status) {
        if (status == STATUS_COMMITTED) {
            writeRest();
        }
    }
}
