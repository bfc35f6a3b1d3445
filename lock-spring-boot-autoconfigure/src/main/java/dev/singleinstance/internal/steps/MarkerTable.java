package dev.singleinstance.internal.steps;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.sql.Dialect;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The statements on one table of markers. They need no right to UPDATE. All name whole keys, because on MySQL a range
 * would also lock the gap where other steps insert.
 *
 * @param name with its schema, since a step's work may switch the connection to another
 */
record MarkerTable(StepDatabase database, String name) {

    static final String NAME = "single_instance_step";

    private static final String INTO = " (tick_id, step, keep_until) VALUES (?, ?, ?)";
    private static final int BATCH = 500;
    private static final int TABLE_DEFINITION_CHANGED = 1412;

    /** @param keepUntil in seconds since the epoch */
    @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
    record Row(byte[] tickId, byte[] step, long keepUntil) {}

    /** Inserts into the table that the connection finds by its plain name, and returns that. Empty if the row is there. */
    static Optional<MarkerTable> insertInto(StepDatabase database, Row row) {
        JdbcTemplate jdbc = database.jdbc();
        try {
            if (database.dialect() == Dialect.POSTGRESQL) {
                String sql = insertSql(database, database.tableName())
                        + " RETURNING (pg_identify_object('pg_class'::regclass, tableoid, 0)).identity";
                return jdbc.queryForList(sql, String.class, row.tickId, row.step, row.keepUntil).stream()
                        .findFirst()
                        .map(name -> new MarkerTable(database, name));
            }
            return new MarkerTable(database, database.tableName()).insert(row)
                    ? Optional.of(
                            database.tableIn(String.valueOf(jdbc.queryForObject("SELECT SCHEMA()", String.class))))
                    : Optional.empty();
        } catch (DataAccessException e) {
            throw e.getCause() instanceof SQLException cause && Dialect.isMissingTable(cause)
                    ? new Schema.MissingTable(database, e)
                    : e;
        }
    }

    /** False if the row is there already. Waits for a transaction that has inserted or deleted it and not ended yet. */
    boolean insert(Row row) {
        try {
            return database.jdbc().update(insertSql(database, name), row.tickId, row.step, row.keepUntil) == 1;
        } catch (DuplicateKeyException e) {
            return false;
        }
    }

    void delete(Row row) {
        database.jdbc().update("DELETE FROM " + name + " WHERE tick_id = ? AND step = ?", row.tickId, row.step);
    }

    /** False if the row is gone, or has been replaced by one with another {@code keep_until}. */
    boolean deleteExactly(Row row) {
        String sql = "DELETE FROM " + name + " WHERE tick_id = ? AND step = ? AND keep_until = ?";
        return database.jdbc().update(sql, row.tickId, row.step, row.keepUntil) == 1;
    }

    /** The rows must differ in their steps, and in nothing else of their keys. */
    boolean hasAll(List<Row> rows) {
        for (int from = 0; from < rows.size(); from += BATCH) {
            List<Row> batch = rows.subList(from, Math.min(rows.size(), from + BATCH));
            String sql = "SELECT COUNT(*) FROM " + name + " WHERE tick_id = ? AND step IN ("
                    + String.join(", ", Collections.nCopies(batch.size(), "?")) + ")";
            Object[] values = Stream.concat(
                            Stream.of(batch.get(0).tickId), batch.stream().map(Row::step))
                    .toArray();
            if (requireNonNull(database.jdbc().queryForObject(sql, Integer.class, values)) < batch.size()) {
                return false;
            }
        }
        return true;
    }

    /**
     * On MySQL, a transaction that read anything before the table was created can insert into it, but not read or
     * delete. That happens to a caller's transaction whose first step creates the table.
     */
    static boolean isNewerThanSnapshot(DataAccessException failure) {
        return failure.getCause() instanceof SQLException cause && cause.getErrorCode() == TABLE_DEFINITION_CHANGED;
    }

    /** Looks for rows that this transaction inserted. If it still has so old a snapshot, it was not rolled back. */
    static boolean stillThere(BooleanSupplier look) {
        try {
            return look.getAsBoolean();
        } catch (DataAccessException e) {
            if (isNewerThanSnapshot(e)) {
                return true;
            }
            throw e;
        }
    }

    /** Whether a statement failed only because of a rival, so that a new transaction can try again. */
    static boolean isContention(Throwable failure) {
        return failure.getCause() instanceof SQLException cause && Dialect.isContention(cause);
    }

    /** MariaDB's driver would log a warning for each duplicate key, and so for each step that is skipped. */
    private static String insertSql(StepDatabase database, String table) {
        Dialect dialect = database.dialect();
        return (dialect == Dialect.MYSQL ? "INSERT IGNORE INTO " : "INSERT INTO ")
                + table
                + INTO
                + dialect.unlessPresent;
    }
}
