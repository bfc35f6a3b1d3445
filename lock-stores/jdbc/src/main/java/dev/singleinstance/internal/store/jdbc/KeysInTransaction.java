package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.sql.Tables;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockedKeys;
import dev.singleinstance.internal.store.MemberStore;
import dev.singleinstance.internal.store.row.RowIds;
import dev.singleinstance.spi.RowStore.RecordRow;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.Optional;
import java.util.function.Function;

/** The records of keys, through a connection of the application's that is in a transaction. */
final class KeysInTransaction implements LockedKeys {

    /** Between the two statements that lock a row, it may have been deleted. */
    private static final int TRIES = 3;

    private final Connection connection;
    private final Dialect dialect;
    private final String forUpdate;
    private final Tables tables;
    private final RowIds ids;
    private final Function<SQLException, RuntimeException> failures;

    KeysInTransaction(
            Connection connection,
            Dialect dialect,
            String forUpdate,
            Tables tables,
            RowIds ids,
            Function<SQLException, RuntimeException> failures) {
        this.connection = connection;
        this.dialect = dialect;
        this.forUpdate = forUpdate;
        this.tables = tables;
        this.ids = ids;
        this.failures = failures;
    }

    /** Inserts an empty row first. On MySQL, a locking read of a missing row would lock other keys' places too. */
    @Override
    public Optional<String> lock(JobId key) {
        byte[] id = Columns.id(ids.of(key.name()));

        try (PreparedStatement select = connection.prepareStatement(
                tables.in("SELECT content FROM single_instance_record WHERE id = ?") + forUpdate)) {
            select.setBytes(1, id);
            for (int i = 0; i < TRIES; i++) {
                insertUnlessPresent(key);
                try (ResultSet row = select.executeQuery()) {
                    if (row.next()) {
                        return Optional.of(Columns.text(row.getBytes(1))).filter(text -> !text.isEmpty());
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
        try (PreparedStatement update = connection.prepareStatement(tables.in(SqlRows.UPDATE_RECORD))) {
            Statements.bind(update, SqlRows.valuesOf(ids.rowOf(key, text, listing)));
            update.executeUpdate();
        } catch (SQLException e) {
            throw failures.apply(e);
        }
    }

    private void insertUnlessPresent(JobId key) throws SQLException {
        RecordRow empty = ids.rowOf(key, "", new MemberStore.Listing(Optional.empty(), false, false));
        try (PreparedStatement insert = connection.prepareStatement("INSERT" + tables.in(SqlRows.INTO_RECORDS)
                // IGNORE would take a shared lock, and two callers that both had one would deadlock.
                + (dialect == Dialect.MYSQL ? " ON DUPLICATE KEY UPDATE version = version" : dialect.unlessPresent))) {
            Statements.bind(insert, SqlRows.valuesOf(empty, Columns.id(empty.list()), Columns.bytes(empty.name())));
            insert.executeUpdate();
        } catch (SQLException e) {
            if (dialect != Dialect.H2 || !"23505".equals(e.getSQLState())) {
                throw e;
            }
        }
    }
}
