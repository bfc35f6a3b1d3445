package dev.singleinstance.internal.store.row;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Batcher;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.row.BulkRows.LockChange;
import dev.singleinstance.spi.RowStore.LockReading;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The calls on the rows of locks. A row has a lock's whole {@link Ledger}, and changes only while it has the version that its writer knows. */
final class LockRows {

    private static final int LARGEST_BATCH = 200;

    private final RowCalls calls;
    private final RowIds ids;
    private final Supplier<Optional<BulkRows>> bulk;
    private final Batcher<LockChange, Boolean> inserts;
    private final Batcher<LockChange, Boolean> updates;
    private final Batcher<LockChange, Boolean> deletes;

    LockRows(RowCalls calls, RowIds ids, Supplier<Optional<BulkRows>> bulk) {
        this.calls = calls;
        this.ids = ids;
        this.bulk = bulk;
        this.inserts = batched(BulkRows::insertLocks);
        this.updates = batched(BulkRows::updateLocks);
        this.deletes = batched(BulkRows::deleteLocks);
    }

    CompletableFuture<LockReading> read(String name, BooleanSupplier abandoned) {
        return calls.call(calls.locks, abandoned, () -> calls.rows.readLock(ids.of(name)));
    }

    /**
     * The new version, or empty if the row has another than expected, where null stands for no row.
     *
     * @param keepNanos how long from now on some entry will be valid
     */
    CompletableFuture<OptionalLong> write(
            String name, @Nullable Long expected, String ledger, long keepNanos, BooleanSupplier abandoned) {
        LockChange change = change(name, ledger, expected == null ? 0 : expected, keepNanos);
        return (bulk.get().isPresent()
                        ? (expected == null ? inserts : updates).add(change, abandoned)
                        : calls.call(
                                calls.locks,
                                abandoned,
                                () -> calls.rows.writeLock(change.row(), expected, change.keepMicros())))
                .thenApply(written -> written ? OptionalLong.of(change.row().version()) : OptionalLong.empty());
    }

    CompletableFuture<Boolean> delete(String name, long version, BooleanSupplier abandoned) {
        return bulk.get().isPresent()
                ? deletes.add(change(name, "", version, 0), abandoned)
                : calls.call(calls.locks, abandoned, () -> calls.rows.deleteLock(ids.of(name), version));
    }

    LockChange change(String name, String ledger, long expected, long keepNanos) {
        return new LockChange(ids.lockRow(name, ledger), expected, (keepNanos + 999) / 1000);
    }

    CompletableFuture<LockNames> names(int limit, BooleanSupplier abandoned) {
        return calls.call(calls.records, abandoned, () -> calls.rows.scanLocks(ids.prefix(), limit + 1))
                .thenApply(names -> new LockNames(
                        names.stream().map(RowIds::nameIn).collect(Collectors.toSet()), names.size() <= limit));
    }

    /** Deletes the rows of dead holders, whose names may never be asked for again. */
    CompletableFuture<Boolean> sweep(BooleanSupplier abandoned) {
        return calls.call(calls.histories, abandoned, calls.rows::deleteExpiredLocks)
                .thenCompose(some -> some ? sweep(abandoned) : completedFuture(true));
    }

    private Batcher<LockChange, Boolean> batched(BiFunction<BulkRows, List<LockChange>, List<Boolean>> statement) {
        return calls.batched(
                calls.locks,
                LARGEST_BATCH,
                changes -> statement.apply(bulk.get().orElseThrow(), changes));
    }
}
