package dev.singleinstance.internal.steps;

import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.sql.Tables;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * The transactions that steps run in. It listens to their manager, to check a transaction's steps after all other code
 * has had its turn before the commit, and to delete old markers while the connection is still at hand after it.
 */
final class StepTransactions implements TransactionExecutionListener {

    private static final TransactionDefinition NEW = new DefaultTransactionDefinition(PROPAGATION_REQUIRES_NEW);

    private final PlatformTransactionManager manager;
    private final ConfigurableTransactionManager target;
    private final DataSource dataSource;
    private final Tables tables;
    private final JdbcTemplate jdbc;
    private final Sweeper sweeper;

    /** By the holder of each transaction's connection. A thread has several while it has suspended some. */
    @SuppressWarnings("ThreadLocalUsage") // Each manager has its own transactions.
    private final ThreadLocal<Map<Object, Uncommitted>> open = ThreadLocal.withInitial(WeakHashMap::new);

    StepTransactions(
            PlatformTransactionManager manager,
            ConfigurableTransactionManager target,
            DataSource dataSource,
            Tables tables,
            Sweeper sweeper) {
        this.tables = tables;
        this.manager = manager;
        this.target = target;
        this.dataSource = dataSource;
        this.jdbc = new JdbcTemplate(dataSource);
        this.sweeper = sweeper;
    }

    void listen() {
        // A copy, because the manager's own list may be immutable, or in use.
        var listeners = new CopyOnWriteArrayList<>(target.getTransactionExecutionListeners());
        // First, so that the check of the lease is the last thing before the commit.
        listeners.add(0, this);
        target.setTransactionExecutionListeners(listeners);
    }

    void stopListening() {
        var listeners = new CopyOnWriteArrayList<>(target.getTransactionExecutionListeners());
        listeners.remove(this);
        target.setTransactionExecutionListeners(listeners);
    }

    /** In a callback after a commit or a rollback, that transaction still looks active, but will not commit again. */
    TransactionStatus joinOrBegin() {
        // If a callback refuses the commit, no listener hears of the rollback before the other callbacks do.
        boolean over = holder().map(open.get()::get).filter(steps -> steps.over).isPresent()
                || (holder().isPresent()
                        && !TransactionSynchronizationManager.isSynchronizationActive()
                        && target instanceof AbstractPlatformTransactionManager own
                        && own.getTransactionSynchronization()
                                != AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER);
        return manager.getTransaction(over ? NEW : TransactionDefinition.withDefaults());
    }

    /** Whether the thread has a JPA session that outlives its transactions, as under open-in-view. A rollback clears it. */
    boolean hasCallersSession() {
        return target instanceof ResourceTransactionManager bound
                && !(bound.getResourceFactory() instanceof DataSource)
                && TransactionSynchronizationManager.hasResource(bound.getResourceFactory());
    }

    void inANewOne(Runnable action) {
        new TransactionTemplate(manager, NEW).executeWithoutResult(transaction -> action.run());
    }

    StepDatabase database() {
        return StepDatabase.of(jdbc, tables, holder().isPresent());
    }

    boolean isFirstStep() {
        return current().map(Uncommitted::enter).orElse(true);
    }

    void add(PendingMarker finished, Run run, TransactionStatus transaction) {
        current().orElseThrow().add(finished, run, transaction.isNewTransaction());
    }

    void commit(TransactionStatus transaction) {
        manager.commit(transaction);
    }

    void rollBack(TransactionStatus transaction, Throwable cause) {
        try {
            // A manager can be set to let a joined transaction commit after a failure, which would keep the marker.
            transaction.setRollbackOnly();
            manager.rollback(transaction);
        } catch (RuntimeException e) {
            cause.addSuppressed(e);
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        ending(transaction).ifPresent(Uncommitted::check);
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
        var unused = ending(transaction);
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        ended(transaction).filter(steps -> failure == null).ifPresent(steps -> {
            steps.tables().forEach(sweeper::sweepIfDue);
            steps.runs().forEach(Run::stepCommitted);
        });
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        var unused = ended(transaction);
    }

    /** Empty for a savepoint, which ends no transaction. */
    private Optional<Uncommitted> ending(TransactionExecution transaction) {
        Optional<Uncommitted> steps = transaction.isNewTransaction() ? current() : Optional.empty();
        steps.ifPresent(ending -> ending.over = true);
        return steps;
    }

    private Optional<Uncommitted> ended(TransactionExecution transaction) {
        return transaction.isNewTransaction() ? holder().map(open.get()::remove) : Optional.empty();
    }

    private Optional<Uncommitted> current() {
        return holder().map(holder -> open.get().computeIfAbsent(holder, first -> new Uncommitted()));
    }

    private Optional<Object> holder() {
        return Optional.ofNullable(TransactionSynchronizationManager.getResource(dataSource));
    }
}
