package dev.singleinstance.internal.store.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.etcd.jetcd.api.Compare;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.TxnRequest;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A job's history as a folder with a key for each entry. Their revisions order them, so no clock can. */
record HistoryKeys(Etcd etcd, String folder) {

    /** etcd takes 128 operations in a transaction. After a smaller size is set, the rest goes with the next entries. */
    private static final int MAX_DELETIONS = 100;

    /** Adds nothing unless the conditions hold, and is true all the same. */
    CompletableFuture<Boolean> append(List<Compare> conditions, String entry, int keep) {
        return Failure.DENIED.recover(
                etcd.read(newestFirst().setKeysOnly(true)).thenCompose(read -> {
                    Stream<RequestOp> oldest = read.getKvsList().stream()
                            .skip(Math.max(keep - 1, read.getKvsCount() - MAX_DELETIONS))
                            .map(stored -> Etcd.delete(stored.getKey().toStringUtf8()));
                    RequestOp put = Etcd.put(folder + UUID.randomUUID(), entry, 0);
                    return etcd.transact(TxnRequest.newBuilder()
                                    .addAllCompare(conditions)
                                    .addAllSuccess(oldest.toList())
                                    .addSuccess(put))
                            .thenApply(reply -> true);
                }),
                () -> completedFuture(false));
    }

    CompletableFuture<Optional<List<String>>> read(int limit) {
        return Failure.DENIED.recover(
                etcd.read(newestFirst().setLimit(limit))
                        .thenApply(read -> Optional.of(read.getKvsList().stream()
                                .map(stored -> stored.getValue().toStringUtf8())
                                .toList())),
                () -> completedFuture(Optional.empty()));
    }

    private RangeRequest.Builder newestFirst() {
        return Etcd.under(folder)
                .setSortTarget(RangeRequest.SortTarget.MOD)
                .setSortOrder(RangeRequest.SortOrder.DESCEND);
    }
}
