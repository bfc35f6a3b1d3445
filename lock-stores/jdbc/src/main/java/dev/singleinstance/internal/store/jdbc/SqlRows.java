package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.internal.store.jdbc.Columns.bytes;
import static dev.singleinstance.internal.store.jdbc.Columns.flag;
import static dev.singleinstance.internal.store.jdbc.Columns.id;
import static dev.singleinstance.internal.store.jdbc.Columns.text;
import static dev.singleinstance.internal.store.jdbc.Columns.versionOf;
import static dev.singleinstance.internal.store.jdbc.Statements.NOW;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.store.row.BulkRows;
import dev.singleinstance.spi.RowStore;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows in three tables, with statements that every supported database, driver mode and SQL firewall takes. */
final class SqlRows implements RowStore {

    private static final String INTO =
            " INTO single_instance_record (version, content, due, scheduled, failing, id, list_id, name)";
    private static final String VALUES = "?, ?, ?, ?, ?, ?, ?, ?";
    static final String INTO_RECORDS = INTO + " VALUES (" + VALUES + ")";
    static final String UPDATE_RECORD =
            "UPDATE single_instance_record SET version = ?, content = ?, due = ?, scheduled = ?, failing = ? WHERE id = ?";

    private static final String NEWEST_FIRST =
            " FROM single_instance_history WHERE record_id = ? ORDER BY record_id DESC, seq DESC";
    private static final long SWEPT_AT_ONCE = 100;

    final Database database;

    private volatile Optional<BulkRows> bulk = Optional.empty();

    SqlRows(Database database) {
        this.database = database;
    }

    @Override
    public void prepare(Duration timeout) {
        database.reach(timeout);
        bulk = PostgresBulk.ifItRuns(database);
    }

    Optional<BulkRows> bulk() {
        return bulk;
    }

    @Override
    public LockReading readLock(String id) {
        return database.locks()
                .query(
                        "SELECT " + NOW
                                + ", version, ledger, expires FROM (SELECT 1 AS one) clock LEFT JOIN single_instance_lock ON id = ?",
                        row -> {
                            byte[] ledger = row.getBytes(3);
                            return ledger == null
                                    ? LockReading.absent(row.getLong(1))
                                    : new LockReading(row.getLong(1), row.getLong(2), text(ledger), row.getLong(4));
                        },
                        (Object) id(id))
                .get(0);
    }

    @Override
    public boolean writeLock(LockRow row, @Nullable Long expectedVersion, long keepMicros) {
        return expectedVersion == null
                ? database.locks()
                        .update(
                                unlessPresent(
                                        " INTO single_instance_lock (id, version, key_prefix, name, ledger, expires) VALUES (?, ?, ?, ?, ?, "
                                                + NOW + " + ?)"),
                                id(row.id()),
                                row.version(),
                                bytes(row.fleet()),
                                bytes(row.name()),
                                bytes(row.ledger()),
                                keepMicros)
                : database.locks()
                        .update(
                                "UPDATE single_instance_lock SET version = ?, ledger = ?, expires = " + NOW
                                        + " + ? WHERE id = ? AND version = ?",
                                row.version(),
                                bytes(row.ledger()),
                                keepMicros,
                                id(row.id()),
                                expectedVersion);
    }

    @Override
    public boolean deleteLock(String id, long expectedVersion) {
        return deleteLock(database.locks(), id(id), expectedVersion);
    }

    /** One by one, which locks no gap. */
    @Override
    public boolean deleteExpiredLocks() {
        Statements statements = database.records();
        return statements
                .query(
                        "SELECT id, version FROM single_instance_lock WHERE expires < " + NOW
                                + database.dialect().page(),
                        row -> Map.entry(row.getBytes(1), row.getLong(2)),
                        0L,
                        SWEPT_AT_ONCE)
                .stream()
                .map(row -> deleteLock(statements, row.getKey(), row.getValue()))
                .reduce(false, Boolean::logicalOr);
    }

    @Override
    public List<String> scanLocks(String fleet, int limit) {
        return texts(
                "SELECT name FROM single_instance_lock WHERE key_prefix = ? AND expires > " + NOW
                        + database.dialect().page(),
                bytes(fleet),
                0L,
                (long) limit);
    }

    @Override
    public Optional<String> readRecord(String id) {
        return texts("SELECT content FROM single_instance_record WHERE id = ?", (Object) id(id)).stream()
                .findFirst();
    }

    @Override
    public boolean writeRecord(RecordRow row, @Nullable String expectedText) {
        return expectedText == null
                ? database.records().update(insertOfRecord(), valuesOf(row, id(row.list()), bytes(row.name())))
                : changeUnlessLocked(
                        row.id(), UPDATE_RECORD + " AND content = ?", valuesOf(row, (Object) bytes(expectedText)));
    }

    @Override
    public boolean deleteRecord(String id, String expectedText) {
        return changeUnlessLocked(
                id, "DELETE FROM single_instance_record WHERE id = ? AND content = ?", id(id), bytes(expectedText));
    }

    @Override
    public List<DueRow> scanDue(String list, int skip, int limit) {
        return database.records()
                .query(
                        "SELECT id, name, content, due FROM single_instance_record WHERE list_id = ? AND due IS NOT NULL ORDER BY list_id, due"
                                + database.dialect().page(),
                        Columns::dueRow,
                        id(list),
                        (long) skip,
                        (long) limit);
    }

    @Override
    public boolean postpone(DueRow row, long due) {
        return changeUnlessLocked(
                row.id(),
                "UPDATE single_instance_record SET due = ? WHERE id = ? AND content = ? AND due = ?",
                due,
                id(row.id()),
                bytes(row.text()),
                row.due());
    }

    /** Ordered by all columns of the index, or H2 would sort the whole list. */
    @Override
    public List<String> scanNames(String list, boolean failing, String from, int limit) {
        String flag = failing ? "failing" : "scheduled";
        return texts(
                "SELECT name FROM single_instance_record WHERE list_id = ? AND " + flag
                        + " = 1 AND name >= ? ORDER BY list_id, " + flag + ", name"
                        + database.dialect().page(),
                id(list),
                bytes(from),
                0L,
                (long) limit);
    }

    /** Makes room first, so that a user who may insert but not delete cannot fill the table. */
    @Override
    public void appendHistory(String id, boolean needsRecord, String entry, int keep) {
        // The check of the foreign key would wait for a transaction that has the record locked.
        if (needsRecord
                && database.dialect() != Dialect.H2
                && !isFree(id)
                && readRecord(id).isPresent()) {
            throw new IllegalStateException("a transaction has the record locked");
        }
        Statements statements = database.records();
        statements.update(
                "DELETE FROM single_instance_history WHERE record_id = ? AND seq <= (SELECT seq FROM (SELECT seq"
                        + NEWEST_FIRST + database.dialect().page() + ") oldest)",
                id(id),
                id(id),
                keep - 1L,
                1L);
        if (needsRecord) {
            // The foreign key turns it away if there is none.
            statements.update(
                    "INSERT INTO single_instance_history (record_id, part_id, entry) VALUES (?, ?, ?)",
                    id(id),
                    id(id),
                    bytes(entry));
        } else {
            statements.update(
                    "INSERT INTO single_instance_history (record_id, entry) VALUES (?, ?)", id(id), bytes(entry));
        }
    }

    @Override
    public List<String> readHistory(String id, int limit) {
        return texts("SELECT entry" + NEWEST_FIRST + database.dialect().page(), id(id), 0L, (long) limit);
    }

    @Override
    public int parallelism() {
        return Database.CONNECTIONS;
    }

    @Override
    public void disconnect() {
        database.disconnect();
    }

    /** The columns that a write changes, the id, and then the others. */
    static @Nullable Object[] valuesOf(RecordRow row, Object... others) {
        return Stream.concat(
                        Stream.<@Nullable Object>of(
                                versionOf(row.text()),
                                bytes(row.text()),
                                row.due(),
                                flag(row.scheduled()),
                                flag(row.failing()),
                                id(row.id())),
                        Stream.of(others))
                .toArray();
    }

    /** A transaction of the application's may have the record locked for long, and no connection of ours must wait for it. */
    private boolean changeUnlessLocked(String id, String sql, @Nullable Object... values) {
        if (database.dialect() != Dialect.POSTGRESQL) {
            return isFree(id) && database.records().update(sql, values);
        }
        @Nullable Object[] all = Arrays.copyOf(values, values.length + 1);
        all[values.length] = id(id);
        return database.records()
                .update(
                        sql + " AND id IN (SELECT id FROM single_instance_record WHERE id = ?" + forUpdate()
                                + " SKIP LOCKED)",
                        all);
    }

    /** PostgreSQL's weaker lock lets the history be written meanwhile. A firewall that refuses bulk statements refuses it too. */
    String forUpdate() {
        return bulk.isPresent() ? " FOR NO KEY UPDATE" : " FOR UPDATE";
    }

    /** It waits for a transaction that has inserted the same row. PostgreSQL can be told to give that up soon, unless a firewall forbids it. */
    private String insertOfRecord() {
        return unlessPresent(
                bulk.isPresent()
                        ? INTO + " SELECT " + VALUES + " WHERE set_config('lock_timeout', '50ms', true) IS NOT NULL"
                        : INTO_RECORDS);
    }

    private boolean isFree(String id) {
        return !database.records()
                .query("SELECT 1 FROM single_instance_record WHERE id = ? FOR UPDATE SKIP LOCKED", row -> true, (Object)
                        id(id))
                .isEmpty();
    }

    private static boolean deleteLock(Statements statements, byte[] id, long version) {
        return statements.update("DELETE FROM single_instance_lock WHERE id = ? AND version = ?", id, version);
    }

    /** MariaDB's driver would log each duplicate. No value can be out of range, so IGNORE passes over nothing else. */
    private String unlessPresent(String into) {
        return (database.dialect() == Dialect.MYSQL ? "INSERT IGNORE" : "INSERT")
                + into
                + database.dialect().unlessPresent;
    }

    private List<String> texts(String sql, Object... values) {
        return database.records().query(sql, row -> text(row.getBytes(1)), values);
    }
}
