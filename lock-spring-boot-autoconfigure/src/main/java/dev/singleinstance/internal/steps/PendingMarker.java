package dev.singleinstance.internal.steps;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.steps.MarkerTable.Row;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionStatus;

/**
 * A transaction's right to do one step. It is taken by inserting the step's markers, for which a rival then waits.
 *
 * <p>Where the work can commit halfway, as with TRUNCATE on MySQL, the markers must not be part of that commit. So there
 * they are deleted at once, which keeps their locks, and inserted again after the work. A witness row stands in for them
 * meanwhile. It outlasts such a commit, but not a rollback, nor a rival that starts the step again after that commit.
 *
 * @param markers the tick's, and then the date's if there is one
 */
record PendingMarker(
        String step,
        MarkerTable table,
        List<Row> markers,
        @Nullable Row witness) {

    private static final String ABORTED = "25P02";

    /** Empty if the step is done. */
    static Optional<PendingMarker> take(
            StepDatabase database, StepTick tick, String step, boolean joined, Instant now) {
        boolean undoable = joined && database.dialect() == Dialect.MYSQL;
        if (undoable) {
            database.jdbc().execute("SAVEPOINT " + MarkerTable.NAME);
        }
        List<Row> markers = tick.markers(step, now);
        Optional<MarkerTable> inserted = MarkerTable.insertInto(database, markers.get(0));
        if (inserted.isEmpty()) {
            return Optional.empty();
        }
        MarkerTable table = inserted.get();
        if (!markers.stream().skip(1).allMatch(table::insert)) {
            tick.tookOver();
            return Optional.empty();
        }
        if (!database.endsTransactionsItself()) {
            return Optional.of(new PendingMarker(step, table, markers, null));
        }
        try {
            markers.forEach(table::delete);
        } catch (DataAccessException e) {
            if (!undoable || !MarkerTable.isNewerThanSnapshot(e)) {
                throw e;
            }
            // That gives up their locks, so a rival waits for the witness instead.
            database.jdbc().execute("ROLLBACK TO SAVEPOINT " + MarkerTable.NAME);
        }
        Row witness = tick.witness(step, now);
        while (!table.insert(witness)) {
            table.delete(witness);
        }
        return Optional.of(new PendingMarker(step, table, markers, witness));
    }

    /** Leaves the markers in the transaction, or throws if that no longer holds the work. */
    void finish(TransactionStatus transaction) {
        if (witness == null) {
            checkNotAborted();
            return;
        }
        // What JPA holds back would miss a commit that a later step's DDL makes, while the markers would not.
        transaction.flush();
        // In the order of take, or else this and a rival could wait for each other.
        List<Row> inserted = markers.stream().takeWhile(table::insert).toList();
        if (inserted.size() < markers.size() || !MarkerTable.stillThere(() -> table.deleteExactly(witness))) {
            inserted.forEach(table::delete);
            throw new IllegalStateException("The step " + quote(step) + " is not done. Either the database rolled it"
                    + " back for an error that its work caught, such as a deadlock, or its work committed halfway, as"
                    + " TRUNCATE does, and another run has started the step again.");
        }
    }

    /** PostgreSQL would answer the commit of an aborted transaction with a rollback, and report no error. */
    void checkNotAborted() {
        try {
            table.database().jdbc().execute("SELECT 1");
        } catch (DataAccessException e) {
            throw e.getCause() instanceof SQLException cause && ABORTED.equals(cause.getSQLState()) ? rolledBack(e) : e;
        }
    }

    /** After a test. One that is out of reach, as in a tenant's database, harms no other test, and is swept in time. */
    void tryToDelete() {
        try {
            markers.forEach(table::delete);
        } catch (RuntimeException outOfReach) {
            LogFactory.getLog(PendingMarker.class).debug("Could not delete a test's marker", outOfReach);
        }
    }

    IllegalStateException rolledBack(@Nullable Throwable cause) {
        return new IllegalStateException(
                "The transaction of the step " + quote(step) + " cannot commit: the database gave it up for an error"
                        + " that was caught inside it, such as a duplicate key on PostgreSQL or a deadlock. Avoid that"
                        + " error, or catch it outside the transaction.",
                cause);
    }
}
