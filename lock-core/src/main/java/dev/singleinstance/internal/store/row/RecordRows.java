package dev.singleinstance.internal.store.row;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore;
import dev.singleinstance.internal.store.WaveStore;
import dev.singleinstance.internal.store.row.BulkRows.Taken;
import dev.singleinstance.spi.RowStore;
import dev.singleinstance.spi.RowStore.DueRow;
import dev.singleinstance.spi.RowStore.RecordRow;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The calls on the rows of records. The values beside a record's text are the indexes of keys and shards. */
final class RecordRows {

    /** Where each costs a commit. It also keeps thousands of free workers from flooding the store. */
    private static final int MOST_TAKEN_ONE_BY_ONE = 32;

    private static final Duration LONGEST_PAUSE = Duration.ofMillis(128);

    private final RowCalls calls;
    private final RowStore rows;
    private final RowIds ids;
    private final Supplier<Optional<BulkRows>> bulk;
    private final Duration timeout;
    private final Timekeeper time;

    RecordRows(RowCalls calls, RowIds ids, Supplier<Optional<BulkRows>> bulk, Duration timeout, Timekeeper time) {
        this.calls = calls;
        this.rows = calls.rows;
        this.ids = ids;
        this.bulk = bulk;
        this.timeout = timeout;
        this.time = time;
    }

    CompletableFuture<Optional<String>> read(String name, BooleanSupplier abandoned) {
        return call(abandoned, () -> rows.readRecord(ids.of(name)));
    }

    /** A job's record is never due, and is listed as keys are. */
    CompletableFuture<Boolean> write(String job, @Nullable String expected, String next, BooleanSupplier abandoned) {
        return write(new RecordRow(ids.of(job), ids.fleet(), job, next, null, true, false), expected, abandoned);
    }

    CompletableFuture<Boolean> write(RecordRow row, @Nullable String expected, BooleanSupplier abandoned) {
        return expected == null
                ? call(abandoned, () -> rows.writeRecord(row, null))
                : ifItHas(row.id(), expected, Duration.ofMillis(1), abandoned, () -> rows.writeRecord(row, expected));
    }

    CompletableFuture<Boolean> delete(JobId member, String expected, BooleanSupplier abandoned) {
        String id = ids.of(member.name());
        return ifItHas(id, expected, Duration.ofMillis(1), abandoned, () -> rows.deleteRecord(id, expected));
    }

    CompletableFuture<MemberStore.Due> takeDue(
            String list, long now, int limit, long until, BooleanSupplier abandoned) {
        return call(abandoned, () -> {
            Taken taken = bulk.get()
                    .filter(many -> limit > 0)
                    .map(many -> many.takeDue(list, now, Math.min(limit, WaveStore.LARGEST_WAVE), until))
                    .orElseGet(() -> takeOneByOne(list, now, Math.min(limit, MOST_TAKEN_ONE_BY_ONE), until));
            Map<String, String> records = new LinkedHashMap<>();
            taken.rows().forEach(row -> records.put(row.name(), row.text()));
            // What is due and could not be taken is locked by a transaction. Asking again at once would not help.
            boolean blocked = limit > 0 && records.isEmpty();
            return new MemberStore.Due(
                    records,
                    Stream.concat(
                                    taken.next().stream().mapToObj(due -> blocked && due <= now ? until : due),
                                    Stream.ofNullable(records.isEmpty() ? null : until))
                            .min(Comparator.naturalOrder())
                            .map(Instant::ofEpochMilli));
        });
    }

    CompletableFuture<List<String>> list(
            String list, boolean failing, String from, int limit, BooleanSupplier abandoned) {
        return limit == 0
                ? completedFuture(List.of())
                : call(abandoned, () -> rows.scanNames(list, failing, from, limit));
    }

    /** Above every number given out before, and the clock's if that is higher, so that it goes on from another store's. */
    CompletableFuture<Long> nextFence(BooleanSupplier abandoned) {
        String id = ids.fleet();
        return call(abandoned, () -> {
            long clock = rows.readLock(id).now();
            while (!abandoned.getAsBoolean()) {
                Optional<String> last = rows.readRecord(id);
                long next = Math.max(last.map(Long::parseLong).orElse(0L) + 1, clock);
                if (rows.writeRecord(
                        new RecordRow(id, id, "", Long.toString(next), null, false, false), last.orElse(null))) {
                    return next;
                }
            }
            throw new CancellationException();
        });
    }

    /**
     * Reads the first rows, and takes each that it postpones before a peer does. If it gets none, it reads on: a
     * transaction may have them locked. It stops early on a slow store, so that it does not cause its own time-out.
     */
    private Taken takeOneByOne(String list, long now, int limit, long until) {
        long stopAt = time.nanoTime() + timeout.toNanos() / 4;
        List<DueRow> won = new ArrayList<>();
        OptionalLong passedOver = OptionalLong.empty();
        for (int skip = 0; ; skip += limit + 1) {
            List<DueRow> page = rows.scanDue(list, skip, limit + 1);
            for (DueRow row : page) {
                if (won.size() == limit
                        || row.due() > now
                        || (passedOver.isPresent() && time.nanoTime() - stopAt > 0)) {
                    return new Taken(won, OptionalLong.of(row.due()));
                }
                if (rows.postpone(row, until)) {
                    won.add(row);
                }
                passedOver = OptionalLong.of(until);
            }
            if (page.size() <= limit) {
                return new Taken(won, passedOver);
            }
            if (!won.isEmpty()) {
                return new Taken(won, OptionalLong.of(page.get(limit).due()));
            }
        }
    }

    /** A row that has the text can still refuse, while another call or a transaction has it locked. */
    private CompletableFuture<Boolean> ifItHas(
            String id, String expected, Duration pause, BooleanSupplier abandoned, Supplier<Boolean> change) {
        return call(abandoned, change)
                .thenCompose(changed -> changed || pause.compareTo(LONGEST_PAUSE) > 0
                        ? completedFuture(changed)
                        : call(abandoned, () -> rows.readRecord(id))
                                .thenCompose(text -> text.equals(Optional.of(expected))
                                        ? Futures.after(pause, time)
                                                .thenCompose(over ->
                                                        ifItHas(id, expected, pause.multipliedBy(2), abandoned, change))
                                        : completedFuture(false)));
    }

    private <T> CompletableFuture<T> call(BooleanSupplier abandoned, Supplier<T> call) {
        return calls.call(calls.records, abandoned, call);
    }
}
