package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.sql.Ddl;
import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.sql.Tables;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Finds out the kind of database, and checks or creates the store's tables. */
final class SqlSchema {

    private static final String HISTORY = "single_instance_history";
    private static final List<String> TABLES = List.of("single_instance_lock", "single_instance_record", HISTORY);

    private SqlSchema() {}

    /** @throws SetupException if the database is of an unknown kind or read-only, or a table is missing */
    static Dialect prepare(Connection connection, Tables tables, Duration timeout) throws SQLException {
        connection.setNetworkTimeout(Runnable::run, (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE));
        connection.setAutoCommit(true);
        String product = connection.getMetaData().getDatabaseProductName();
        String fix = "Name another DataSource in lock.jdbc.data-source, or choose another store.";
        Dialect dialect = Dialect.of(product)
                .orElseThrow(() -> new SetupException(
                        "lock.store=jdbc works on " + Dialect.SUPPORTED + ", and not on " + quote(product) + ".", fix));
        if (connection.isReadOnly()) {
            throw new SetupException("Locks cannot use a database that is read-only.", fix);
        }
        Optional<String> missing = missingTable(connection, tables);
        if (missing.isPresent()) {
            create(connection, new Ddl("store", dialect, tables), missing.get());
        }
        return dialect;
    }

    private static void create(Connection connection, Ddl ddl, String table) throws SQLException {
        String missing = "lock.store=jdbc needs the table " + table + ", which is missing in "
                + ddl.tables().schemaOf(connection);
        if (!ddl.tables()
                .mode()
                .createsIn(String.valueOf(connection.getMetaData().getURL()))) {
            throw new SetupException(missing + ".", ddl.advice() + ", or set lock.jdbc.initialize-schema=always.");
        }
        connection.setNetworkTimeout(Runnable::run, Ddl.TIMEOUT_SECONDS * 1000);
        try {
            ddl.run(connection);
        } catch (SQLException e) {
            if (missingTable(connection, ddl.tables()).isPresent()) {
                throw new SetupException(
                        missing + ", and lock.jdbc.initialize-schema could not create it: " + e.getMessage() + ".",
                        ddl.advice() + ".");
            }
        }
    }

    private static Optional<String> missingTable(Connection connection, Tables tables) throws SQLException {
        for (String table : TABLES) {
            try (Statement select = connection.createStatement()) {
                select.execute(tables.in("SELECT 1 FROM " + table + " WHERE 1 = 0"));
            } catch (SQLException e) {
                if (Dialect.isMissingTable(e)) {
                    return Optional.of(tables.in(table));
                }
                if (!table.equals(HISTORY) || !SqlErrors.isDenied(e)) {
                    throw SqlErrors.ofStatement(e);
                }
            }
        }
        return Optional.empty();
    }
}
