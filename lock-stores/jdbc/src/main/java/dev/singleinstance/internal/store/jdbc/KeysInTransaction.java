package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockedKeys;
import dev.singleinstance.internal.store.MemberStore;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Types;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;

/** The records of keys, through a connection of the application's that is in a transaction. */
final class KeysInTransaction implements LockedKeys {

    /** Between the two statements that lock a row, it may have been deleted. */
    private static final int TRIES = 3;

    private final Connection connection;
    private final Dialect dialect;
    private final ColumnEncoding columns;
    private final Function<SQLException, RuntimeException> failures;

    KeysInTransaction(
            Connection connection,
            Dialect dialect,
            ColumnEncoding columns,
            Function<SQLException, RuntimeException> failures) {
        this.connection = connection;
        this.dialect = dialect;
        this.columns = columns;
        this.failures = failures;
    }

    /** Inserts an empty row first. On MySQL, a locking read of a missing row would lock other keys' places too. */
    @Override
    public Optional<String> lock(JobId key) {
        byte[] id = columns.id(key.name());
        // On PostgreSQL, this weaker lock lets the key's history be written.
        String locking = dialect == Dialect.POSTGRESQL ? " FOR NO KEY UPDATE" : " FOR UPDATE";
        try (PreparedStatement select =
                connection.prepareStatement("SELECT content FROM " + RecordRows.TABLE + " WHERE id = ?" + locking)) {
            select.setBytes(1, id);
            for (int i = 0; i < TRIES; i++) {
                insertUnlessPresent(key, id);
                try (ResultSet row = select.executeQuery()) {
                    if (row.next()) {
                        return Optional.of(ColumnEncoding.text(row.getBytes(1))).filter(text -> !text.isEmpty());
                    }
                }
            }
            throw new SQLTransactionRollbackException(
                    "Another transaction has changed the schedule of " + quote(key.name()), "40001");
        } catch (SQLException e) {
            throw failures.apply(e);
        }
    }

    @Override
    public void write(JobId key, String text, MemberStore.Listing listing) {
        try (PreparedStatement update = connection.prepareStatement("UPDATE " + RecordRows.TABLE
                + " SET version = ?, content = ?, due = ?, scheduled = ?, failing = ? WHERE id = ?")) {
            update.setLong(1, ColumnEncoding.versionOf(text));
            update.setBytes(2, ColumnEncoding.bytes(text));
            update.setObject(3, listing.due().map(Instant::toEpochMilli).orElse(null), Types.BIGINT);
            update.setInt(4, listing.scheduled() ? 1 : 0);
            update.setInt(5, listing.failing() ? 1 : 0);
            update.setBytes(6, columns.id(key.name()));
            update.executeUpdate();
        } catch (SQLException e) {
            throw failures.apply(e);
        }
    }

    private void insertUnlessPresent(JobId key, byte[] id) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO " + RecordRows.TABLE
                + " (id, version, list_id, name, content, scheduled, failing) VALUES (?, 0, ?, ?, ?, 0, 0)"
                // IGNORE would take a shared lock, and two callers that both had one would deadlock.
                + (dialect == Dialect.MYSQL ? " ON DUPLICATE KEY UPDATE version = version" : dialect.unlessPresent))) {
            insert.setBytes(1, id);
            insert.setBytes(2, columns.listOf(key.job(), key.kind()));
            insert.setBytes(3, ColumnEncoding.bytes(key.member()));
            insert.setBytes(4, new byte[0]);
            insert.executeUpdate();
        } catch (SQLException e) {
            if (dialect != Dialect.H2 || !"23505".equals(e.getSQLState())) {
                throw e;
            }
        }
    }
}
