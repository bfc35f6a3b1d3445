package dev.singleinstance.internal.store.jdbc;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.RefusedException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** The statements on the table of histories. */
final class HistoryRows {

    static final String TABLE = "single_instance_history";

    private static final String NEWEST_FIRST =
            " FROM " + TABLE + " WHERE record_id = ? ORDER BY record_id DESC, seq DESC LIMIT ";

    private final StatementRunner.Tasks turn = new StatementRunner.Tasks();
    private final StatementRunner database;
    private final ColumnEncoding columns;

    HistoryRows(StatementRunner database, ColumnEncoding columns) {
        this.database = database;
        this.columns = columns;
    }

    /** As PostgreSQL, MySQL and H2 say it. */
    static boolean isDenied(SQLException failure) {
        return "42501".equals(failure.getSQLState())
                || failure.getErrorCode() == 1142
                || failure.getErrorCode() == 90096;
    }

    /** Makes room first, so that a user who may insert but not delete cannot fill the table. */
    CompletableFuture<Boolean> append(String name, String entry, int keep, BooleanSupplier abandoned) {
        byte[] id = columns.id(name);
        if (database.dialect() != Dialect.MYSQL || JobId.parse(name).isJob()) {
            return insert(name, id, entry, keep, abandoned);
        }
        // MySQL's check of the foreign key would wait for a transaction that has the record locked.
        return database.run(
                        turn,
                        abandoned,
                        session -> RecordRows.isFree(session, id)
                                || session.query(
                                                Session.Hint.NONE,
                                                "SELECT 1 FROM " + RecordRows.TABLE + " WHERE id = ?",
                                                row -> true,
                                                (Object) id)
                                        .isEmpty())
                .thenCompose(free -> free
                        ? insert(name, id, entry, keep, abandoned)
                        : failedFuture(new RefusedException("a transaction has the record locked")));
    }

    private CompletableFuture<Boolean> insert(
            String name, byte[] id, String entry, int keep, BooleanSupplier abandoned) {
        return unlessDenied(abandoned, false, session -> {
            session.update(
                    Session.Hint.NOT_DURABLE,
                    "DELETE FROM " + TABLE + " WHERE record_id = ? AND seq <= (SELECT seq FROM (SELECT seq"
                            + NEWEST_FIRST + "1 OFFSET ?) oldest)",
                    id,
                    id,
                    keep - 1L);
            // The foreign key turns away the entry of a member that has no record.
            if (JobId.parseMember(name).isPresent()) {
                session.update(
                        Session.Hint.NOT_DURABLE,
                        "INSERT INTO " + TABLE + " (record_id, part_id, entry) VALUES (?, ?, ?)",
                        id,
                        id,
                        ColumnEncoding.bytes(entry));
            } else {
                session.update(
                        Session.Hint.NOT_DURABLE,
                        "INSERT INTO " + TABLE + " (record_id, entry) VALUES (?, ?)",
                        id,
                        ColumnEncoding.bytes(entry));
            }
            return true;
        });
    }

    CompletableFuture<Optional<List<String>>> read(String name, int limit, BooleanSupplier abandoned) {
        return unlessDenied(
                abandoned,
                Optional.empty(),
                session -> Optional.of(session.query(
                        Session.Hint.BY_INDEX,
                        "SELECT entry" + NEWEST_FIRST + "?",
                        row -> ColumnEncoding.text(row.getBytes(1)),
                        columns.id(name),
                        (long) limit)));
    }

    private <T> CompletableFuture<T> unlessDenied(BooleanSupplier abandoned, T ifDenied, StatementRunner.Task<T> task) {
        return database.run(turn, abandoned, session -> {
            try {
                return task.run(session);
            } catch (SQLException e) {
                if (isDenied(e)) {
                    return ifDenied;
                }
                throw e;
            }
        });
    }
}
