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

    /** Each is one nested transaction. etcd allows 128 operations, counting the largest at each depth. */
    private static final int MAX_TAKEN = 100;
    /** How many instances can take at the same moment and each get its share, while that is within the limit above. */
    private static final int MOST_TAKERS = 6;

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

    /**
     * At a tick, all instances read the same first entries. So each entry that is wanted has substitutes from further
     * down, and the same transaction takes the first of them that nobody has moved since the read.
     */
    CompletableFuture<Due> take(Etcd etcd, Instant now, int limit, Instant until) {
        int most = Math.min(limit, MAX_TAKEN);
        int considered = Math.min(most * MOST_TAKERS, MAX_TAKEN);
        return due.first(etcd, considered + 1).thenCompose(first -> {
            List<DueFolder.Entry> candidates = first.stream()
                    .limit(considered)
                    .takeWhile(entry -> !entry.due().isAfter(now))
                    .toList();
            if (candidates.isEmpty()) {
                return completedFuture(
                        new Due(Map.of(), first.stream().findFirst().map(DueFolder.Entry::due)));
            }
            TxnRequest.Builder all = TxnRequest.newBuilder();
            for (int i = 0; i < Math.min(most, candidates.size()); i++) {
                all.addSuccess(hideFirstOf(candidates, i, most, until));
            }
            return etcd.transact(all).thenCompose(reply -> taken(etcd, first, most, reply, until));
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

    /** Tries the candidate at that index, and then each that is a further {@code stride} down. */
    private RequestOp hideFirstOf(List<DueFolder.Entry> candidates, int index, int stride, Instant until) {
        DueFolder.Entry entry = candidates.get(index);
        String place = due.key(entry.id(), entry.due());
        TxnRequest.Builder hide = TxnRequest.newBuilder()
                .addCompare(Etcd.lastWrittenAt(place, entry.revision()))
                .addSuccess(Etcd.get(record(entry.id())))
                .addAllSuccess(move(entry.id(), Optional.of(place), Optional.of(until)));
        if (index + stride < candidates.size()) {
            hide.addFailure(hideFirstOf(candidates, index + stride, stride, until));
        }
        return RequestOp.newBuilder().setRequestTxn(hide).build();
    }

    /** Reads the reply to {@link #hideFirstOf}, and drops the entries whose record has vanished. */
    private CompletableFuture<Due> taken(
            Etcd etcd, List<DueFolder.Entry> first, int stride, TxnResponse reply, Instant until) {
        Map<String, String> taken = new LinkedHashMap<>();
        List<DueFolder.Entry> untried = new ArrayList<>(first);
        List<CompletableFuture<Boolean>> drops = new ArrayList<>();
        for (int wanted = 0; wanted < reply.getResponsesCount(); wanted++) {
            TxnResponse one = reply.getResponses(wanted).getResponseTxn();
            int index = wanted;
            for (; !one.getSucceeded() && one.getResponsesCount() > 0; index += stride) {
                untried.remove(first.get(index));
                one = one.getResponses(0).getResponseTxn();
            }
            untried.remove(first.get(index));
            String id = first.get(index).id();
            if (one.getSucceeded()) {
                found(one)
                        .ifPresentOrElse(
                                record -> taken.put(id, record.getValue().toStringUtf8()),
                                () -> drops.add(change(etcd, id, null, UNLISTED, List.of())));
            }
        }
        Optional<Instant> next = untried.stream().findFirst().map(DueFolder.Entry::due);
        return Futures.all(
                drops,
                dropped -> new Due(
                        taken,
                        taken.isEmpty() ? next : next.filter(until::isAfter).or(() -> Optional.of(until))));
    }

    /** Lists a member anew and does the other operations, if its record is the expected one. */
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
