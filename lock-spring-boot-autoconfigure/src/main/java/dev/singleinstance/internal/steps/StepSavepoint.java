package dev.singleinstance.internal.steps;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.jpa.OpenSessions;
import java.sql.Connection;
import java.sql.Savepoint;
import java.util.function.BooleanSupplier;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.UnexpectedRollbackException;

/**
 * Stands in for a step's own transaction inside that of a test. It is set on the connection, since JPA's transaction
 * manager offers none.
 */
final class StepSavepoint {

    private StepSavepoint() {}

    /** Undoes the step if it throws. An earlier step may have marked the test's transaction as rollback-only, for good. */
    static boolean around(TransactionStatus test, StepDatabase database, BooleanSupplier step) {
        test.flush();
        boolean wasDoomed = test.isRollbackOnly();
        Savepoint before =
                requireNonNull(database.jdbc().execute((ConnectionCallback<Savepoint>) Connection::setSavepoint));
        try {
            boolean done = step.getAsBoolean();
            test.flush();
            if (!wasDoomed && test.isRollbackOnly()) {
                throw new UnexpectedRollbackException(
                        "The step cannot commit, because a failure has marked its transaction as rollback-only");
            }
            return done;
        } catch (Throwable failure) {
            OpenSessions.clear();
            database.jdbc().execute((ConnectionCallback<Boolean>) connection -> {
                connection.rollback(before);
                return true;
            });
            throw failure;
        }
    }
}
