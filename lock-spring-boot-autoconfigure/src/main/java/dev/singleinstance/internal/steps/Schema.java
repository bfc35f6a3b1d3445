package dev.singleinstance.internal.steps;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.sql.Ddl;
import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.sql.SchemaMode;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.ConnectionCallback;

/** Creates the markers' table where a step finds it missing, which may be in each tenant's database. */
record Schema(StepTransactions transactions, SchemaMode mode) {

    /** A step's first statement found no table. */
    @SuppressWarnings("serial")
    static final class MissingTable extends RuntimeException {
        private final StepDatabase database;

        MissingTable(StepDatabase database, Throwable cause) {
            super(cause);
            this.database = database;
        }
    }

    /** For a caller's transaction, which cannot be begun again once a statement has failed for want of the table. */
    void prepare(StepDatabase database) {
        if (mode.createsIn(database.url())
                && !requireNonNull(database.jdbc().execute((ConnectionCallback<Boolean>)
                        connection -> exists(connection, database.tableName())))) {
            create(database);
        }
    }

    void create(MissingTable missing) {
        if (!mode.createsIn(missing.database.url())) {
            throw explain(missing);
        }
        create(missing.database);
    }

    IllegalStateException explain(MissingTable missing) {
        return refusal(
                missing.database,
                mode.createsIn(missing.database.url())
                        ? ", since lock.jdbc.initialize-schema could not reach this step's database or schema."
                        : ", or set lock.jdbc.initialize-schema=always.",
                missing.getCause());
    }

    /** Not in the caller's transaction, which DDL would commit on MySQL and H2. The manager knows the way to a tenant. */
    private void create(StepDatabase database) {
        try {
            transactions.inANewOne(() -> database.jdbc().execute((ConnectionCallback<Boolean>) connection -> {
                ddl(database).run(connection);
                return true;
            }));
        } catch (DataAccessException e) {
            throw refusal(
                    database,
                    ", since lock.jdbc.initialize-schema could not: "
                            + e.getMostSpecificCause().getMessage(),
                    e);
        }
    }

    /** Asks under a savepoint, since on PostgreSQL the error would abort the caller's transaction. */
    private static boolean exists(Connection connection, String table) throws SQLException {
        Savepoint before = connection.setSavepoint();
        boolean exists = true;
        try (Statement select = connection.createStatement()) {
            select.execute("SELECT 1 FROM " + table + " WHERE 1 = 0");
        } catch (SQLException e) {
            if (!Dialect.isMissingTable(e)) {
                throw e;
            }
            connection.rollback(before);
            exists = false;
        }
        connection.releaseSavepoint(before);
        return exists;
    }

    private static IllegalStateException refusal(StepDatabase database, String advice, @Nullable Throwable cause) {
        return new IllegalStateException(
                "JobSteps needs the table " + database.tableName()
                        + " in each database or schema that its steps work in," + " and it is missing in this one. "
                        + ddl(database).advice() + advice,
                cause);
    }

    private static Ddl ddl(StepDatabase database) {
        return new Ddl("steps", database.dialect(), database.tables());
    }
}
