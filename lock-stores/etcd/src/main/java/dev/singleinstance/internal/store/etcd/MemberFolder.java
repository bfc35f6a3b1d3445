package dev.singleinstance.internal.store.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.store.MemberStore.Due;
import dev.singleinstance.internal.store.MemberStore.Listing;
import io.etcd.jetcd.api.KeyValue;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.TxnRequest;
import io.etcd.jetcd.api.TxnResponse;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The keys, or the shards, of one job. Each has a key in {@code records/}, and may have one in {@code due/},
 * {@code scheduled/} and {@code failing/}. Its key in {@code places/} holds the name of the one in {@code due/}.
 */
final class MemberFolder {

    /** Each is one nested transaction. etcd allows 128 operations, counting those of the largest nested one. */
    private static final int MAX_TAKEN = 100;

    private static final Listing UNLISTED = new Listing(Optional.empty(), false, false);

    private final String records;
    private final String places;
    private final String scheduled;
    private final String failing;
    private final DueFolder due;

    MemberFolder(String folder) {
        records = folder + "records/";
        places = folder + "places/";
        scheduled = folder + "scheduled/";
        failing = folder + "failing/";
        due = new DueFolder(folder + "due/");
    }

    String record(String id) {
        return records + id;
    }

    CompletableFuture<Boolean> write(Etcd etcd, String id, @Nullable String expected, String next, Listing listing) {
        return change(etcd, id, expected, listing, List.of(Etcd.put(record(id), next, 0)));
    }

    CompletableFuture<Boolean> delete(Etcd etcd, String id, String expected, String historyFolder) {
        return change(etcd, id, expected, UNLISTED, List.of(Etcd.delete(record(id)), Etcd.deleteUnder(historyFolder)));
    }

    CompletableFuture<Due> take(Etcd etcd, Instant now, int limit, Instant until) {
        int most = Math.min(limit, MAX_TAKEN);
        return due.first(etcd, most + 1).thenCompose(first -> {
            List<DueFolder.Entry> wanted = first.stream()
                    .limit(most)
                    .takeWhile(entry -> !entry.due().isAfter(now))
                    .toList();
            Optional<Instant> next =
                    first.stream().skip(wanted.size()).findFirst().map(DueFolder.Entry::due);
            return hide(etcd, wanted, until)
                    .thenApply(taken -> new Due(
                            taken,
                            taken.isEmpty() ? next : next.filter(until::isAfter).or(() -> Optional.of(until))));
        });
    }

    CompletableFuture<List<String>> firstDue(Etcd etcd, int limit) {
        return due.first(etcd, limit)
                .thenApply(first -> first.stream().map(DueFolder.Entry::id).toList());
    }

    CompletableFuture<List<String>> list(Etcd etcd, boolean failingOnes, String from, int limit) {
        String folder = failingOnes ? failing : scheduled;
        // To etcd, a limit of 0 means none.
        return limit == 0
                ? completedFuture(List.of())
                : etcd.read(Etcd.under(folder)
                                .setKey(ByteString.copyFromUtf8(folder + from))
                                .setKeysOnly(true)
                                .setLimit(limit))
                        .thenApply(read -> read.getKvsList().stream()
                                .map(stored -> stored.getKey().toStringUtf8().substring(folder.length()))
                                .toList());
    }

    /** Returns the records of the entries that nobody else has moved since they were read. */
    private CompletableFuture<Map<String, String>> hide(Etcd etcd, List<DueFolder.Entry> entries, Instant until) {
        if (entries.isEmpty()) {
            return completedFuture(Map.of());
        }
        TxnRequest.Builder all = TxnRequest.newBuilder();
        for (DueFolder.Entry entry : entries) {
            String place = due.key(entry.id(), entry.due());
            all.addSuccess(RequestOp.newBuilder()
                    .setRequestTxn(TxnRequest.newBuilder()
                            .addCompare(Etcd.lastWrittenAt(place, entry.revision()))
                            .addSuccess(Etcd.get(record(entry.id())))
                            .addAllSuccess(move(entry.id(), Optional.of(place), Optional.of(until)))));
        }
        return etcd.transact(all).thenCompose(reply -> {
            Map<String, String> taken = new LinkedHashMap<>();
            List<CompletableFuture<Boolean>> drops = new ArrayList<>();
            for (int i = 0; i < entries.size(); i++) {
                String id = entries.get(i).id();
                TxnResponse one = reply.getResponses(i).getResponseTxn();
                if (one.getSucceeded()) {
                    found(one)
                            .ifPresentOrElse(
                                    record -> taken.put(id, record.getValue().toStringUtf8()),
                                    () -> drops.add(change(etcd, id, null, UNLISTED, List.of())));
                }
            }
            return Futures.all(drops, dropped -> taken);
        });
    }

    /** Lists a part anew and does the other operations, if its record is the expected one. */
    private CompletableFuture<Boolean> change(
            Etcd etcd, String id, @Nullable String expected, Listing listing, List<RequestOp> others) {
        return etcd.read(Etcd.key(places + id)).thenCompose(read -> {
            Optional<KeyValue> place = read.getKvsList().stream().findAny();
            TxnRequest.Builder change = TxnRequest.newBuilder()
                    .addCompare(Etcd.holds(record(id), expected))
                    .addCompare(Etcd.lastWrittenAt(places + id, revision(place)))
                    .addAllSuccess(others)
                    .addAllSuccess(
                            move(id, place.map(stored -> stored.getValue().toStringUtf8()), listing.due()))
                    .addSuccess(mark(scheduled + id, listing.scheduled()))
                    .addSuccess(mark(failing + id, listing.failing()))
                    .addFailure(Etcd.get(places + id));
            // A taker may have moved the entry since the read, which says nothing about the record.
            return etcd.transact(change)
                    .thenCompose(reply -> reply.getSucceeded() || revision(found(reply)) == revision(place)
                            ? completedFuture(reply.getSucceeded())
                            : change(etcd, id, expected, listing, others));
        });
    }

    private List<RequestOp> move(String id, Optional<String> from, Optional<Instant> to) {
        Optional<String> place = to.map(at -> due.key(id, at));
        List<RequestOp> operations = new ArrayList<>();
        // etcd refuses a transaction that deletes and puts the same key.
        from.filter(old -> !from.equals(place)).ifPresent(old -> operations.add(Etcd.delete(old)));
        place.ifPresent(key -> operations.add(Etcd.put(key, "", 0)));
        operations.add(place.map(key -> Etcd.put(places + id, key, 0)).orElseGet(() -> Etcd.delete(places + id)));
        return operations;
    }

    private static RequestOp mark(String key, boolean present) {
        return present ? Etcd.put(key, "", 0) : Etcd.delete(key);
    }

    /** What a transaction's first operation read. */
    private static Optional<KeyValue> found(TxnResponse reply) {
        return reply.getResponses(0).getResponseRange().getKvsList().stream().findAny();
    }

    private static long revision(Optional<KeyValue> stored) {
        return stored.map(KeyValue::getModRevision).orElse(0L);
    }
}
