package dev.singleinstance.internal.store.row;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Batcher;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.RefusedException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The calls on histories. A store may deny them, and jobs still run. */
final class HistoryRows {

    private static final int LARGEST_BATCH = 100;

    private final RowCalls calls;
    private final RowIds ids;
    private final Supplier<Optional<BulkRows>> bulk;
    private final Batcher<BulkRows.Append, Boolean> appends;

    HistoryRows(RowCalls calls, RowIds ids, Supplier<Optional<BulkRows>> bulk) {
        this.calls = calls;
        this.ids = ids;
        this.bulk = bulk;
        this.appends = calls.batched(calls.histories, LARGEST_BATCH, entries -> {
            bulk.get().orElseThrow().appendHistories(entries);
            return Collections.nCopies(entries.size(), true);
        });
    }

    CompletableFuture<Boolean> append(String name, String entry, int keep, BooleanSupplier abandoned) {
        String id = ids.of(name);
        boolean needsRecord = !JobId.parse(name).isJob();
        return unlessDenied(
                false,
                bulk.get().isPresent()
                        ? appends.add(new BulkRows.Append(id, needsRecord, entry, keep), abandoned)
                        : calls.call(calls.histories, abandoned, () -> {
                            calls.rows.appendHistory(id, needsRecord, entry, keep);
                            return true;
                        }));
    }

    CompletableFuture<Optional<List<String>>> read(String name, int limit, BooleanSupplier abandoned) {
        return unlessDenied(
                Optional.empty(),
                calls.call(
                        calls.histories,
                        abandoned,
                        () -> Optional.of(limit == 0 ? List.of() : calls.rows.readHistory(ids.of(name), limit))));
    }

    private static <T> CompletableFuture<T> unlessDenied(T ifDenied, CompletableFuture<T> answer) {
        return answer.exceptionallyCompose(
                failure -> Futures.cause(failure) instanceof RefusedException refused && refused.isDenied()
                        ? completedFuture(ifDenied)
                        : failedFuture(failure));
    }
}
