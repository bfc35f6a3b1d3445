package dev.singleinstance.internal.store.jdbc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.store.LockNames;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;

/**
 * The statements on the table of locks. A row has a lock's whole {@link Ledger}, and changes only while it still has the
 * version that its writer knows. Each write gives it a new one, at random.
 */
final class LockRows {

    static final String TABLE = "single_instance_lock";

    private static final int SWEPT_AT_ONCE = 1000;
    private static final String EXPIRY = Session.NOW + " + ?";

    private final RowRead read = new RowRead(TABLE, "ledger", "expires");
    private final RowWrite insert =
            RowWrite.insert(TABLE, "version, key_prefix, name, ledger, expires", "?, ?, ?, ?, " + EXPIRY);
    private final RowWrite update = RowWrite.update(
            TABLE, "version = ?, ledger = ?, expires = " + EXPIRY, "version = ?", Session.Hint.BY_INDEX);

    /** A lock that a crash brings back only expires a ttl later. */
    private final RowWrite delete = RowWrite.delete(TABLE, Session.Hint.NOT_DURABLE);

    private final StatementRunner.Tasks scans = new StatementRunner.Tasks();
    private final StatementRunner database;
    private final ColumnEncoding columns;

    LockRows(StatementRunner database, ColumnEncoding columns) {
        this.database = database;
        this.columns = columns;
    }

    CompletableFuture<RowRead.Answer> read(String name, BooleanSupplier abandoned) {
        return database.call(read, columns.id(name), abandoned);
    }

    /**
     * The new version, or empty if the row has another than expected, where empty stands for no row.
     *
     * @param keepNanos how long from now on some entry will be valid
     */
    CompletableFuture<OptionalLong> write(
            String name, OptionalLong expected, byte[] ledger, long keepNanos, BooleanSupplier abandoned) {
        long version = ThreadLocalRandom.current().nextLong();
        long keep = (keepNanos + 999) / 1000;
        return (expected.isEmpty()
                        ? insert.send(
                                database,
                                abandoned,
                                columns.id(name),
                                version,
                                ColumnEncoding.bytes(columns.prefix()),
                                ColumnEncoding.bytes(ColumnEncoding.spell(name)),
                                ledger,
                                keep)
                        : update.send(
                                database, abandoned, version, ledger, keep, columns.id(name), expected.getAsLong()))
                .thenApply(written -> written ? OptionalLong.of(version) : OptionalLong.empty());
    }

    CompletableFuture<Boolean> delete(String name, long version, BooleanSupplier abandoned) {
        return delete.send(database, abandoned, columns.id(name), version);
    }

    CompletableFuture<LockNames> names(int limit, BooleanSupplier abandoned) {
        return database.run(
                        scans,
                        abandoned,
                        session -> session.query(
                                Session.Hint.NONE,
                                "SELECT name FROM " + TABLE + " WHERE key_prefix = ? AND expires > " + Session.NOW
                                        + " LIMIT ?",
                                row -> ColumnEncoding.nameIn(row.getBytes(1)),
                                ColumnEncoding.bytes(columns.prefix()),
                                limit + 1L))
                .thenApply(names -> new LockNames(Set.copyOf(names), names.size() <= limit));
    }

    /** Deletes the rows of dead holders, whose names may never be asked for again. One by one, which locks no gap. */
    CompletableFuture<Boolean> sweep(BooleanSupplier abandoned) {
        return database.run(
                        scans,
                        abandoned,
                        session -> session.query(
                                Session.Hint.NONE,
                                "SELECT id, version FROM " + TABLE + " WHERE expires < " + Session.NOW + " LIMIT "
                                        + SWEPT_AT_ONCE,
                                row -> new Object[] {row.getBytes(1), row.getLong(2)}))
                .thenCompose(old -> Futures.all(
                        old.stream()
                                .map(row -> delete.send(database, abandoned, row))
                                .toList(),
                        List::size))
                .thenCompose(count -> count == SWEPT_AT_ONCE ? sweep(abandoned) : completedFuture(true));
    }
}
