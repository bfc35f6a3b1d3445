package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.store.RefusedException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientException;
import java.util.Set;

/** Reads the failures of statements. */
final class SqlErrors {

    /** MySQL's codes for a server or a session that takes no writes. */
    private static final Set<Integer> READ_ONLY = Set.of(1290, 1792, 1836);

    private SqlErrors() {}

    /** Whether it is broken, or leads to a server that is no longer the primary. */
    static boolean spoilsConnection(SQLException failure) {
        return !Dialect.isContention(failure)
                && (isOutage(failure)
                        || "25006".equals(failure.getSQLState())
                        || READ_ONLY.contains(failure.getErrorCode()));
    }

    /** A duplicate key, a missing parent row, or a row that stayed locked. */
    static boolean isConflict(SQLException failure) {
        return String.valueOf(failure.getSQLState()).matches("23000|2350[356]|55P03");
    }

    /** As PostgreSQL, MySQL and H2 say it. */
    static boolean isDenied(SQLException failure) {
        return "42501".equals(failure.getSQLState())
                || failure.getErrorCode() == 1142
                || failure.getErrorCode() == 90096;
    }

    /** Only the first line of a refusal is kept. PostgreSQL's further ones can quote a row, and so a token. */
    static RuntimeException ofStatement(SQLException failure) {
        return isOutage(failure) || Dialect.isContention(failure)
                ? outage(failure)
                : new RefusedException(String.valueOf(failure.getMessage()).split("\n", 2)[0], isDenied(failure));
    }

    static RuntimeException outage(SQLException failure) {
        return new IllegalStateException(failure.getMessage(), failure);
    }

    private static boolean isOutage(SQLException failure) {
        return String.valueOf(failure.getSQLState()).matches("(08|55|57|70|S1|HYT).*|90067|90098|90121")
                || failure instanceof SQLTransientException
                || failure instanceof SQLRecoverableException
                || failure instanceof SQLNonTransientConnectionException;
    }
}
