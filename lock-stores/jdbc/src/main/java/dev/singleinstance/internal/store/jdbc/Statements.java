package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.sql.Tables;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs statements in auto-commit. Each is one call to the server and its own transaction, so a client that freezes holds
 * no row lock. Nothing is set for the session, which a pooler may give to another client next.
 *
 * <p>No statement is cancelled, since a cancel request can crash PgBouncer and makes PostgreSQL call a commit good that its
 * standby lacks. Its connection is closed instead. PostgreSQL goes on waiting, as for a locked table, so there a statement
 * that keeps timing out is given ever longer. Otherwise those that were left behind would soon fill the server.
 */
final class Statements {

    interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private interface Execution<T> {
        T of(PreparedStatement statement) throws SQLException;
    }

    /** Stands for the database's clock in a statement. */
    static final String NOW = "{now}";

    private static final long LONGEST_WAIT_MILLIS = Duration.ofMinutes(10).toMillis();

    /** The caller's deadline is to come first. */
    private static final long GRACE_MILLIS = 250;

    final Dialect dialect;

    private final Connections connections;
    private final Tables tables;
    private final Duration timeout;
    private final Map<String, String> expanded = new ConcurrentHashMap<>();

    /** How long each statement has last waited in vain, until it does some work again. */
    private final Map<String, Long> waitedMillis = new ConcurrentHashMap<>();

    Statements(Connections connections, Dialect dialect, Tables tables, Duration timeout) {
        this.connections = connections;
        this.dialect = dialect;
        this.tables = tables;
        this.timeout = timeout;
    }

    /** A value is a {@code byte[]}, a {@code Long}, an array of either, or null for a number. */
    <T> List<T> query(String sql, RowReader<T> reader, @Nullable Object... values) {
        return run(sql, values, statement -> {
            List<T> all = new ArrayList<>();
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    all.add(reader.read(rows));
                }
            }
            waitedMillis.remove(sql);
            return all;
        });
    }

    /** Whether it changed a row. A duplicate key, or a missing parent row, changes none. */
    boolean update(String sql, @Nullable Object... values) {
        return run(sql, values, statement -> {
            try {
                boolean changed = statement.executeUpdate() > 0;
                if (changed) {
                    waitedMillis.remove(sql);
                }
                return changed;
            } catch (SQLException e) {
                if (SqlErrors.isConflict(e)) {
                    return false;
                }
                throw e;
            }
        });
    }

    static void bind(PreparedStatement statement, @Nullable Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            if (values[i] instanceof byte[] bytes) {
                statement.setBytes(i + 1, bytes);
            } else if (values[i] instanceof Object[] array) {
                statement.setArray(
                        i + 1,
                        statement.getConnection().createArrayOf(array instanceof byte[][] ? "bytea" : "int8", array));
            } else {
                statement.setObject(i + 1, values[i], Types.BIGINT);
            }
        }
    }

    private <T> T run(String sql, @Nullable Object[] values, Execution<T> execution) {
        AtomicBoolean connected = new AtomicBoolean();
        try {
            return connections.with(connection -> {
                connected.set(true);
                return runOn(connection, sql, values, execution);
            });
        } catch (SQLException e) {
            throw connected.get() ? SqlErrors.ofStatement(e) : SqlErrors.outage(e);
        }
    }

    /** A deadlock or a failure to serialise has undone the statement, and means "try again". */
    private <T> T runOn(Connection connection, String sql, @Nullable Object[] values, Execution<T> execution)
            throws SQLException {
        long patience =
                Math.min(Math.max(timeout.toMillis(), 4 * waitedMillis.getOrDefault(sql, 0L)), LONGEST_WAIT_MILLIS);
        connection.setNetworkTimeout(Runnable::run, (int) (patience + GRACE_MILLIS));
        connection.setAutoCommit(true);
        long start = System.nanoTime();
        while (true) {
            try (PreparedStatement statement = connection.prepareStatement(
                    expanded.computeIfAbsent(sql, plain -> tables.in(plain).replace(NOW, dialect.now)))) {
                bind(statement, values);
                return execution.of(statement);
            } catch (SQLException e) {
                long waited = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
                if (waited >= patience && dialect == Dialect.POSTGRESQL) {
                    waitedMillis.put(sql, patience);
                }
                if (!Dialect.isContention(e) || waited >= timeout.toMillis()) {
                    throw e;
                }
            }
        }
    }
}
