package dev.singleinstance.internal.steps;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobSteps;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.aspect.JobCall;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.sql.Tables;
import dev.singleinstance.internal.transaction.TestsTransaction;
import java.time.Duration;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.util.StringUtils;

/**
 * Writes each step's marker and does its work in one transaction. Each step asks the database afresh, because a data
 * source can lead to another tenant's database from one step to the next.
 */
public final class JdbcSteps implements JobSteps, AutoCloseable {

    private static final int LONGEST_NAME = 512;

    private final StepTransactions transactions;
    private final Schema schema;
    private final String prefix;
    private final Optional<MarkerScope> test;
    private final Duration retention;
    private final Timekeeper time;

    /**
     * @param target the manager itself, or what it is a proxy of
     * @param dataSource the one whose connections the manager's transactions use
     */
    public JdbcSteps(
            PlatformTransactionManager manager,
            ConfigurableTransactionManager target,
            DataSource dataSource,
            Tables tables,
            String prefix,
            Optional<MarkerScope> test,
            Duration retention,
            Timekeeper time) {
        this.transactions = new StepTransactions(
                manager, target, dataSource, tables, new Sweeper(StepTick.margin(retention), time));
        this.schema = new Schema(transactions, tables.mode());
        this.prefix = prefix;
        this.test = test;
        this.retention = retention;
        this.time = time;
        transactions.listen();
    }

    @Override
    public boolean once(String step, Runnable work) {
        checkName(step);
        requireNonNull(work, "The work of a step must not be null");
        JobCall call = JobCall.current()
                .orElseThrow(() -> new IllegalStateException("JobSteps.once works only on the thread that runs a "
                        + "@SingleInstance method, and not in a reactive or suspend one. "
                        + "A call from within the same bean bypasses the proxy, and is no run of the job."));
        Run run = call.run();
        run.ensureAlive();
        if (run.job().settings().interruptOnLoss()) {
            // JDBC ignores the interrupt, so a loop of steps would otherwise run to its end without the lock.
            run.lease().ensureHeld();
        }
        StepTick tick = call.attachment(
                this,
                StepTick.class,
                () -> new StepTick(run, test.map(MarkerScope::name).orElse(prefix), retention, time.now()));
        tick.checkAge(time.now());
        Futures.await(run.markSafeToRepeat());
        boolean done =
                TestsTransaction.isCurrent() ? performInTest(run, tick, step, work) : perform(run, tick, step, work);
        run.ensureAlive();
        return done;
    }

    @Override
    public void close() {
        transactions.stopListening();
    }

    private boolean perform(Run run, StepTick tick, String step, Runnable work) {
        boolean created = false;
        boolean hasSession = transactions.hasCallersSession();
        while (true) {
            TransactionStatus transaction = transactions.joinOrBegin();
            // Beginning again must lose nothing of the caller's.
            boolean canBeginAgain = transaction.isNewTransaction() && !hasSession;
            Optional<PendingMarker> pending = Optional.empty();
            try {
                checkCanCommit(transaction, step);
                StepDatabase database = transactions.database();
                if (!canBeginAgain && transactions.isFirstStep()) {
                    schema.prepare(database);
                }
                pending = PendingMarker.take(database, tick, step, !transaction.isNewTransaction(), time.now());
                if (pending.isPresent()) {
                    // After a long freeze or wait, an earlier marker may have been missing because it was swept.
                    tick.checkAge(time.now());
                    work.run();
                    checkCanCommit(transaction, step);
                    pending.get().finish(transaction);
                    transactions.add(pending.get(), run, transaction);
                    noteInTest(pending.get());
                }
            } catch (Throwable failure) {
                transactions.rollBack(transaction, failure);
                if (pending.isEmpty() && failure instanceof Schema.MissingTable missing) {
                    if (created || !canBeginAgain) {
                        throw schema.explain(missing);
                    }
                    schema.create(missing);
                    created = true;
                    continue;
                }
                if (pending.isEmpty()
                        && canBeginAgain
                        && MarkerTable.isContention(failure)
                        && run.lease().isHeld()) {
                    continue;
                }
                throw failure;
            }
            transactions.commit(transaction);
            return pending.isPresent();
        }
    }

    private boolean performInTest(Run run, StepTick tick, String step, Runnable work) {
        TransactionStatus ofTest = transactions.joinOrBegin();
        StepDatabase database = transactions.database();
        if (transactions.isFirstStep()) {
            schema.prepare(database);
        }
        boolean done = StepSavepoint.around(ofTest, database, () -> {
            Optional<PendingMarker> pending;
            try {
                pending = PendingMarker.take(database, tick, step, true, time.now());
            } catch (Schema.MissingTable missing) {
                throw schema.explain(missing);
            }
            pending.ifPresent(marker -> {
                work.run();
                marker.finish(ofTest);
                noteInTest(marker);
            });
            return pending.isPresent();
        });
        if (done) {
            run.stepCommitted();
        }
        return done;
    }

    private void noteInTest(PendingMarker marker) {
        test.ifPresent(scope -> scope.add(marker));
    }

    private static void checkCanCommit(TransactionStatus transaction, String step) {
        if (transaction.isRollbackOnly()) {
            throw new UnexpectedRollbackException("The step " + quote(step)
                    + " cannot commit, because an earlier failure has marked its transaction as rollback-only");
        }
    }

    private static void checkName(String step) {
        requireNonNull(step, "The name of a step must not be null");
        if (step.length() > LONGEST_NAME || !Text.isWellFormed(step)) {
            throw new IllegalArgumentException("The step " + quote(StringUtils.truncate(step, 80))
                    + " needs a name of at most " + LONGEST_NAME + " characters, with no half of a surrogate pair");
        }
    }
}
