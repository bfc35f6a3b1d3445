package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.sql.Dialect;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One connection, in auto-commit. Each statement is one call to the server and its own transaction, so a client that freezes
 * holds no row lock. Nothing is set for the session, which a pooler may give to another client next.
 */
final class Session implements AutoCloseable {

    interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** What a statement asks of PostgreSQL for itself. */
    enum Hint {
        NONE(""),
        /** A plan is kept, and one that was made while the table was small would read all of it once it is large.
         * With the index certain, planning anew for each call's values would only cost time. */
        BY_INDEX(Session.BY_INDEX + "; "),
        /** For a write that may be lost in a crash. It does not wait for the disk; a later write that does takes it along. */
        NOT_DURABLE(Session.BY_INDEX + ", set_config('synchronous_commit', 'off', true); ");

        private final String sql;

        Hint(String sql) {
            this.sql = sql;
        }
    }

    /** Stands for the database's clock in a statement. */
    static final String NOW = "{now}";

    /** A bitmap scan would lock rows in the order that they lie in, which changes with each update, and so deadlock. */
    private static final String BY_INDEX =
            "SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true), "
                    + "set_config('enable_sort', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)";

    final Connection connection;
    final Dialect dialect;
    volatile long usedAt = System.nanoTime();
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private final int timeoutSeconds;

    Session(Connection connection, Duration timeout) throws SQLException {
        this.connection = connection;
        this.timeoutSeconds = (int) Math.min(timeout.plusMillis(999).toSeconds(), 86_400);
        restoreTimeout();
        connection.setAutoCommit(true);
        String product = connection.getMetaData().getDatabaseProductName();
        this.dialect = Dialect.of(product)
                .orElseThrow(() -> new SetupException(
                        "lock.store=jdbc works on " + Dialect.SUPPORTED + ", and not on " + quote(product) + ".",
                        "Name another DataSource in lock.jdbc.data-source, or choose another store."));
    }

    /** A server that is alive ends a slow statement first, or it would go on waiting after the socket has closed. */
    void restoreTimeout() throws SQLException {
        connection.setNetworkTimeout(Runnable::run, timeoutSeconds * 1000 + 250);
    }

    /** A value is a {@code byte[]}, a {@code Long}, an array of either, or null for a number. */
    <T> List<T> query(Hint hint, String sql, RowReader<T> reader, @Nullable Object... values) throws SQLException {
        try (ResultSet rows = execute(hint, sql, values).getResultSet()) {
            List<T> all = new ArrayList<>();
            while (rows.next()) {
                all.add(reader.read(rows));
            }
            return all;
        }
    }

    /** Whether it changed a row. A duplicate key, or a missing parent row, changes none. */
    boolean update(Hint hint, String sql, @Nullable Object... values) throws SQLException {
        try {
            return execute(hint, sql, values).getUpdateCount() > 0;
        } catch (SQLException e) {
            if (String.valueOf(e.getSQLState()).matches("23000|2350[356]")) {
                return false;
            }
            throw e;
        }
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            // It is broken already.
        }
    }

    private PreparedStatement execute(Hint hint, String sql, @Nullable Object[] values) throws SQLException {
        String before = dialect == Dialect.POSTGRESQL ? hint.sql : "";
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(before + sql.replace(NOW, dialect.now));
            statement.setQueryTimeout(timeoutSeconds);
            statements.put(sql, statement);
        }
        for (int i = 0; i < values.length; i++) {
            if (values[i] instanceof byte[] bytes) {
                statement.setBytes(i + 1, bytes);
            } else if (values[i] instanceof Object[] array) {
                statement.setArray(
                        i + 1, connection.createArrayOf(array instanceof byte[][] ? "bytea" : "int8", array));
            } else {
                statement.setObject(i + 1, values[i], Types.BIGINT);
            }
        }
        statement.execute();
        if (!before.isEmpty()) {
            statement.getMoreResults();
        }
        return statement;
    }
}
