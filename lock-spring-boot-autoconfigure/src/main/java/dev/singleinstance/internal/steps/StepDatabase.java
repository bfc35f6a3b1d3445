package dev.singleinstance.internal.steps;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.sql.Tables;
import java.sql.DatabaseMetaData;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The database that the transaction in progress is on.
 *
 * @param jdbc goes through that transaction's connection
 * @param url may hold a password
 */
record StepDatabase(JdbcTemplate jdbc, Dialect dialect, Tables tables, String url) {

    /** The drivers answer all this without asking the server. */
    static StepDatabase of(JdbcTemplate jdbc, Tables tables, boolean sharedByManager) {
        return requireNonNull(jdbc.execute((ConnectionCallback<StepDatabase>) connection -> {
            if (!sharedByManager || connection.getAutoCommit()) {
                throw new IllegalStateException("A step's marker would not commit together with its work: the "
                        + "transaction manager does not share its JDBC connection, or leaves it in auto-commit. "
                        + "Give JPA a vendor adapter, or name another manager in lock.steps.transaction-manager.");
            }
            DatabaseMetaData database = connection.getMetaData();
            String product = database.getDatabaseProductName();
            Dialect dialect = Dialect.of(product)
                    .orElseThrow(() -> new IllegalStateException("JobSteps works on " + Dialect.SUPPORTED
                            + ", and not on " + quote(product)
                            + ". lock.steps.transaction-manager chooses the database."));
            return new StepDatabase(jdbc, dialect, tables, String.valueOf(database.getURL()));
        }));
    }

    /**
     * Whether the database can end a transaction and go on in a new one, without the transaction manager knowing. MySQL,
     * MariaDB and H2 commit at DDL such as TRUNCATE, and roll back at a deadlock. PostgreSQL commits nothing early, and
     * after an error it refuses every statement.
     */
    boolean endsTransactionsItself() {
        return dialect != Dialect.POSTGRESQL;
    }

    /** The name of the markers' table, which has a schema only if the prefix names one. */
    String tableName() {
        return tables.in(MarkerTable.NAME);
    }

    MarkerTable tableIn(String schema) {
        if (tables.namesASchema()) {
            return new MarkerTable(this, tableName());
        }
        String mark = dialect == Dialect.MYSQL ? "`" : "\"";
        return new MarkerTable(this, mark + schema.replace(mark, mark + mark) + mark + "." + tableName());
    }

    @Override
    public String toString() {
        return dialect.name();
    }
}
