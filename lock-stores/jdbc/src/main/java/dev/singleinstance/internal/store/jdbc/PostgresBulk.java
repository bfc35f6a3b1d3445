package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.internal.store.jdbc.Columns.bytes;
import static dev.singleinstance.internal.store.jdbc.Columns.flag;
import static dev.singleinstance.internal.store.jdbc.Columns.id;
import static dev.singleinstance.internal.store.jdbc.Columns.versionOf;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.internal.store.row.BulkRows;
import dev.singleinstance.spi.RowStore.DueRow;
import dev.singleinstance.spi.RowStore.RecordRow;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's statements for many rows, which they take as one array for each column. They pass over rows that are
 * locked, and insert in the order of the ids, so that two of them do not wait for each other. Each row is looked up by
 * itself: for a whole array of ids, a plan that was made while the table was small would go on reading all of it.
 * The ids come through a subquery, or PostgreSQL would plan each small batch anew.
 */
final class PostgresBulk implements BulkRows {

    /** For a write that may be lost in a crash. It does not wait for the disk; a later write that does takes it along. */
    private static final String NOT_DURABLE = "set_config('synchronous_commit', 'off', true)";

    private static final String LOCKS = """
            WITH given AS (
              SELECT * FROM unnest((SELECT ?::bytea[]), ?::int8[], ?::int8[], ?::bytea[], ?::bytea[], ?::bytea[], ?::int8[])
                AS g (id, version, expected, key_prefix, name, ledger, keep))
            """;

    private static final String UNLOCKED = """
             WHERE l.id = g.id
            AND g.expected = (SELECT version FROM single_instance_lock WHERE id = g.id FOR UPDATE SKIP LOCKED)
            RETURNING g.version""";

    private static final String INSERT_LOCKS = LOCKS + """
            INSERT INTO single_instance_lock (id, version, key_prefix, name, ledger, expires)
            SELECT id, version, key_prefix, name, ledger, {now} + keep FROM given g
            WHERE (SELECT id FROM single_instance_lock WHERE id = g.id) IS NULL ORDER BY id
            ON CONFLICT DO NOTHING RETURNING version""";

    private static final String UPDATE_LOCKS = LOCKS
            + "UPDATE single_instance_lock l SET version = g.version, ledger = g.ledger, expires = {now} + g.keep FROM given g"
            + UNLOCKED;

    /** A lock that a crash brings back only expires a ttl later. */
    private static final String DELETE_LOCKS =
            LOCKS + "DELETE FROM single_instance_lock l USING given g" + UNLOCKED + ", " + NOT_DURABLE;

    /** A record is written only if its lock was, and a lock only if its record is locked here and unchanged. */
    private static final String WAVE = """
            WITH given AS (
              SELECT * FROM unnest((SELECT ?::bytea[]), ?::int8[], ?::int8[], ?::bytea[], ?::bytea[], ?::bytea[], ?::int8[],
                  ?::int8[], ?::int8[], ?::int8[], ?::bytea[], ?::int8[], ?::int8[], ?::int8[])
                AS g (id, version, expected, key_prefix, name, ledger, keep,
                  starts, old_version, new_version, content, due, scheduled, failing)),
            unchanged AS (
              SELECT * FROM given g
              WHERE old_version = (SELECT version FROM single_instance_record WHERE id = g.id FOR NO KEY UPDATE SKIP LOCKED)),
            granted AS (
              INSERT INTO single_instance_lock (id, version, key_prefix, name, ledger, expires)
              SELECT id, version, key_prefix, name, ledger, {now} + keep FROM unchanged u
              WHERE starts = 1 AND (SELECT id FROM single_instance_lock WHERE id = u.id) IS NULL ORDER BY id
              ON CONFLICT DO NOTHING RETURNING id),
            released AS (
              DELETE FROM single_instance_lock l USING unchanged u
              WHERE l.id = u.id AND u.starts = 0
              AND u.expected = (SELECT version FROM single_instance_lock WHERE id = u.id FOR UPDATE SKIP LOCKED)
              RETURNING l.id),
            moved AS (SELECT * FROM unchanged WHERE id = ANY (ARRAY(SELECT id FROM granted UNION ALL SELECT id FROM released))),
            written AS (
              UPDATE single_instance_record r
              SET version = m.new_version, content = m.content, due = m.due, scheduled = m.scheduled, failing = m.failing
              FROM moved m WHERE r.id = m.id AND m.new_version IS NOT NULL),
            deleted AS (DELETE FROM single_instance_record r USING moved m WHERE r.id = m.id AND m.new_version IS NULL)
            SELECT version FROM moved""";

    /** If a crash undoes this, the rows are only due again sooner. The row without an id has the next due time. */
    private static final String TAKE_DUE = """
            WITH taken AS (
              SELECT id, name, content, due FROM single_instance_record WHERE list_id = ? AND due <= ?
              ORDER BY due LIMIT ? FOR NO KEY UPDATE SKIP LOCKED),
            postponed AS (UPDATE single_instance_record r SET due = ? FROM taken t WHERE r.id = t.id)
            SELECT *, %s FROM taken
            UNION ALL (
              SELECT ''::bytea, ''::bytea, ''::bytea, due, '' FROM single_instance_record
              WHERE list_id = ? AND due IS NOT NULL AND id <> ALL (ARRAY(SELECT id FROM taken)) ORDER BY due LIMIT 1)
            ORDER BY due""".formatted(NOT_DURABLE);

    /** A record that is locked against the foreign key's check is being deleted. */
    private static final String APPEND_HISTORIES = """
            WITH given AS (
              SELECT * FROM unnest((SELECT ?::bytea[]), ?::int8[], ?::bytea[], ?::int8[]) WITH ORDINALITY AS g (id, part, entry, keep, n)),
            wanted AS (
              SELECT * FROM given g
              WHERE part = 0 OR id = (SELECT id FROM single_instance_record WHERE id = g.id FOR KEY SHARE SKIP LOCKED)),
            trimmed AS (
              DELETE FROM single_instance_history h USING wanted w WHERE h.record_id = w.id AND h.seq <= (
                SELECT seq FROM single_instance_history WHERE record_id = w.id ORDER BY seq DESC OFFSET w.keep - 1 LIMIT 1)),
            added AS (
              INSERT INTO single_instance_history (record_id, part_id, entry)
              SELECT id, CASE WHEN part = 1 THEN id END, entry FROM wanted ORDER BY n)
            SELECT %s""".formatted(NOT_DURABLE);

    private final Database database;

    private PostgresBulk(Database database) {
        this.database = database;
    }

    /** Empty on another database, and behind a SQL firewall that does not know this syntax. */
    static Optional<BulkRows> ifItRuns(Database database) {
        if (database.dialect() != Dialect.POSTGRESQL) {
            return Optional.empty();
        }
        PostgresBulk bulk = new PostgresBulk(database);
        try {
            bulk.insertLocks(List.of());
            bulk.updateLocks(List.of());
            bulk.deleteLocks(List.of());
            bulk.wave(List.of());
            bulk.takeDue("", 0, 1, 0);
            bulk.appendHistories(List.of());
            return Optional.of(bulk);
        } catch (RefusedException e) {
            // This throws too if the server takes no writes just now, and then the next call tries again.
            database.locks().update("DELETE FROM single_instance_lock WHERE id = ?", (Object) new byte[1]);
            return e.isDenied() ? Optional.of(bulk) : Optional.empty();
        }
    }

    @Override
    public List<Boolean> insertLocks(List<LockChange> changes) {
        return changed(database.locks(), INSERT_LOCKS, changes, List.of());
    }

    @Override
    public List<Boolean> updateLocks(List<LockChange> changes) {
        return changed(database.locks(), UPDATE_LOCKS, changes, List.of());
    }

    @Override
    public List<Boolean> deleteLocks(List<LockChange> changes) {
        return changed(database.locks(), DELETE_LOCKS, changes, List.of());
    }

    @Override
    public List<Boolean> wave(List<RowMove> moves) {
        List<Optional<RecordRow>> rows =
                moves.stream().map(move -> Optional.ofNullable(move.record())).toList();
        return changed(
                database.records(),
                WAVE,
                moves.stream().map(RowMove::lock).toList(),
                List.of(
                        numbers(moves, move -> flag(move.starts())),
                        numbers(moves, move -> versionOf(move.expectedText())),
                        numbers(
                                rows,
                                row -> row.map(next -> versionOf(next.text())).orElse(null)),
                        blobs(rows, row -> bytes(row.map(RecordRow::text).orElse(""))),
                        numbers(rows, row -> row.map(RecordRow::due).orElse(null)),
                        numbers(
                                rows,
                                row -> flag(row.filter(RecordRow::scheduled).isPresent())),
                        numbers(rows, row -> flag(row.filter(RecordRow::failing).isPresent()))));
    }

    @Override
    public Taken takeDue(String list, long now, int limit, long until) {
        List<DueRow> rows =
                database.records().query(TAKE_DUE, Columns::dueRow, id(list), now, (long) limit, until, id(list));
        return new Taken(
                rows.stream().filter(row -> !row.id().isEmpty()).toList(),
                rows.stream()
                        .filter(row -> row.id().isEmpty())
                        .mapToLong(DueRow::due)
                        .findAny());
    }

    @Override
    public void appendHistories(List<Append> entries) {
        var unused = database.records()
                .query(
                        APPEND_HISTORIES,
                        row -> true,
                        blobs(entries, entry -> id(entry.id())),
                        numbers(entries, entry -> flag(entry.needsRecord())),
                        blobs(entries, entry -> bytes(entry.entry())),
                        numbers(entries, entry -> (long) entry.keep()));
    }

    /** The statement answers with the new versions of the changes that it has made. */
    private static List<Boolean> changed(
            Statements statements, String sql, List<LockChange> changes, List<Object> further) {
        Stream<Object> columns = Stream.of(
                blobs(changes, change -> id(change.row().id())),
                numbers(changes, change -> change.row().version()),
                numbers(changes, LockChange::expected),
                blobs(changes, change -> bytes(change.row().fleet())),
                blobs(changes, change -> bytes(change.row().name())),
                blobs(changes, change -> bytes(change.row().ledger())),
                numbers(changes, LockChange::keepMicros));
        Set<Long> done = Set.copyOf(statements.query(
                sql,
                row -> row.getLong(1),
                Stream.concat(columns, further.stream()).toArray()));
        return changes.stream()
                .map(change -> done.contains(change.row().version()))
                .toList();
    }

    private static <T> Object blobs(List<T> rows, Function<T, byte[]> column) {
        return rows.stream().map(column).toArray(byte[][]::new);
    }

    private static <T> Object numbers(List<T> rows, Function<T, @Nullable Long> column) {
        return rows.stream().map(column).toArray(Long[]::new);
    }
}
