package dev.singleinstance.internal.store.row;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.Ledger;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.internal.store.Waker;
import dev.singleinstance.spi.RowStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The store's operations on any {@link RowStore}. */
public class RowLockStore implements LockStore {

    private static final long SWEEP_NANOS = Duration.ofMinutes(1).toNanos();

    /** Enough to create tables. It only matters with a driver that has no time-out of its own. */
    private static final Duration LONGEST_START = Duration.ofSeconds(40);

    protected final RowIds ids;

    private final RowCalls calls;
    private final Supplier<Optional<BulkRows>> bulk;
    private final LockRows lockRows;
    private final LockProtocol locks;
    private final RecordRows records;
    private final HistoryRows histories;
    private final Timekeeper time;

    /** One at a time, or they would race each other for the counter. */
    private final TaskQueue fences = new TaskQueue(Runnable::run, Integer.MAX_VALUE, "requests for fencing tokens");

    private final AtomicLong sweepAt;

    public RowLockStore(RowStore rows, String keyPrefix, Duration timeout, Timekeeper time) {
        this(rows, Optional::empty, false, keyPrefix, timeout, time);
    }

    /**
     * @param bulk empty until the store is prepared, and the same from then on
     * @param inMemory whether calls take no time, and nobody else writes the rows
     */
    protected RowLockStore(
            RowStore rows,
            Supplier<Optional<BulkRows>> bulk,
            boolean inMemory,
            String keyPrefix,
            Duration timeout,
            Timekeeper time) {
        this.time = time;
        this.bulk = bulk;
        this.ids = new RowIds(keyPrefix);
        this.calls = new RowCalls(rows, inMemory, timeout, time);
        this.lockRows = new LockRows(calls, ids, bulk);
        this.locks = new LockProtocol(lockRows, !inMemory, time);
        this.records = new RecordRows(calls, ids, bulk, timeout, time);
        this.histories = new HistoryRows(calls, ids, bulk);
        this.sweepAt = new AtomicLong(time.nanoTime());
    }

    /**
     * Prepares the store, and tries each kind of read and write. One that cannot be reached is left to the first operation.
     *
     * @throws SetupException if the store is reached, and cannot do its work
     */
    public void verify() {
        Throwable failure = calls.call(calls.records, () -> false, () -> {
                    RowProbe.run(calls.rows, ids);
                    return true;
                })
                .orTimeout(LONGEST_START.toSeconds(), TimeUnit.SECONDS)
                .handle((done, thrown) -> thrown == null ? null : Futures.cause(thrown))
                .join();
        if (failure instanceof RefusedException refused) {
            throw new SetupException(
                    "The lock store refuses a read or write that locks and jobs need: " + refused.getMessage() + ".",
                    "Give the application a database that it can write to, and the rights that the manual lists.");
        }
        if (failure instanceof SetupException mistake) {
            throw mistake;
        }
    }

    @Override
    public CompletableFuture<Boolean> acquire(Claim claim) {
        return operation(result -> locks.acquire(result, claim));
    }

    @Override
    public CompletableFuture<QueueResult> queue(Claim claim, Duration patience, Waker waker) {
        return operation(result -> locks.queue(result, claim, patience, waker));
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return operation(result -> locks.renew(result, claim));
    }

    @Override
    public CompletableFuture<Boolean> release(Claim claim) {
        return operation(result -> locks.release(result, claim));
    }

    /** Takes the number first, and then checks the claim. If it still holds, no later holder can have a lower number. */
    @Override
    public CompletableFuture<OptionalLong> fence(Claim claim) {
        return operation(result ->
                fences.submit(() -> records.nextFence(result::isDone).whenComplete((number, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(Futures.cause(failure));
                    } else {
                        locks.onLedger(
                                result,
                                claim.name(),
                                ledger -> ledger.holds(claim.token()) ? OptionalLong.of(number) : OptionalLong.empty());
                    }
                })));
    }

    @Override
    public CompletableFuture<Boolean> isBusy(String name) {
        return operation(result -> locks.onLedger(result, name, ledger -> !ledger.isEmpty()));
    }

    @Override
    public CompletableFuture<LockState> inspect(String name) {
        return operation(result -> locks.onLedger(result, name, Ledger::state));
    }

    @Override
    public CompletableFuture<Boolean> evict(String name, String digest) {
        return operation(result -> locks.onLedger(result, name, ledger -> ledger.evict(digest)));
    }

    @Override
    public CompletableFuture<LockNames> lockNames(int limit) {
        return untilAbandoned(abandoned -> lockRows.names(limit, abandoned));
    }

    @Override
    public CompletableFuture<Optional<String>> readRecord(String job) {
        return untilAbandoned(abandoned -> records.read(job, abandoned));
    }

    @Override
    public CompletableFuture<Boolean> writeRecord(
            String job, @Nullable String expected, String next, boolean startsRun) {
        return untilAbandoned(abandoned -> records.write(job, expected, next, abandoned));
    }

    @Override
    public CompletableFuture<Boolean> writeMember(
            JobId member, @Nullable String expected, String next, Listing listing, boolean startsRun) {
        return untilAbandoned(abandoned -> records.write(ids.rowOf(member, next, listing), expected, abandoned));
    }

    @Override
    public CompletableFuture<Boolean> deleteMember(JobId member, String expected) {
        return untilAbandoned(abandoned -> records.delete(member, expected, abandoned));
    }

    @Override
    public CompletableFuture<Due> takeDue(String job, JobId.Kind kind, Instant now, int limit, Instant until) {
        return untilAbandoned(abandoned ->
                records.takeDue(ids.listOf(job, kind), now.toEpochMilli(), limit, until.toEpochMilli(), abandoned));
    }

    @Override
    public boolean hasWaves() {
        return bulk.get().isPresent();
    }

    @Override
    public CompletableFuture<List<Boolean>> wave(List<Move> moves) {
        return !hasWaves()
                ? LockStore.super.wave(moves)
                : untilAbandoned(abandoned -> calls.call(
                        calls.records,
                        abandoned,
                        () -> locks.wave(moves, ids, bulk.get().orElseThrow())));
    }

    @Override
    public CompletableFuture<List<String>> listKeys(String job, boolean failing, String from, int limit) {
        return untilAbandoned(
                abandoned -> records.list(ids.listOf(job, JobId.Kind.KEY), failing, from, limit, abandoned));
    }

    @Override
    public CompletableFuture<List<String>> firstDueKeys(String job, int limit) {
        return untilAbandoned(abandoned -> calls.call(
                calls.records,
                abandoned,
                () -> calls.rows.scanDue(ids.listOf(job, JobId.Kind.KEY), 0, limit).stream()
                        .map(RowStore.DueRow::name)
                        .toList()));
    }

    @Override
    public CompletableFuture<List<String>> runningKeys(String job) {
        return untilAbandoned(
                abandoned -> lockRows.names(Integer.MAX_VALUE - 1, abandoned).thenApply(held -> held.keysOf(job)));
    }

    @Override
    public CompletableFuture<LockNames> recordNames(int limit) {
        return untilAbandoned(abandoned -> records.list(ids.fleet(), false, "", limit + 1, abandoned)
                .thenApply(names -> new LockNames(Set.copyOf(names), names.size() <= limit)));
    }

    @Override
    public CompletableFuture<Boolean> appendHistory(String job, String entry, int keep) {
        return untilAbandoned(abandoned -> histories.append(job, entry, keep, abandoned));
    }

    @Override
    public CompletableFuture<Optional<List<String>>> readHistory(String job, int limit) {
        return untilAbandoned(abandoned -> histories.read(job, limit, abandoned));
    }

    @Override
    public boolean isSilent(String job) {
        return calls.silence.isSilent();
    }

    @Override
    public void disconnect() {
        calls.disconnect(false);
    }

    @Override
    public void close() {
        calls.disconnect(true);
    }

    private <T> CompletableFuture<T> untilAbandoned(Function<BooleanSupplier, CompletableFuture<T>> send) {
        return operation(result -> {
            var unused = send.apply(result::isDone).whenComplete((answer, failure) -> {
                if (failure == null) {
                    result.complete(answer);
                } else {
                    result.completeExceptionally(Futures.cause(failure));
                }
            });
        });
    }

    /** Once the caller has cancelled the result, the operation makes no further call. */
    private <T> CompletableFuture<T> operation(Consumer<CompletableFuture<T>> start) {
        CompletableFuture<T> result = new CompletableFuture<>();
        long sentAt = System.nanoTime();
        var unused = result.whenComplete((answer, failure) -> {
            if (result.isCancelled()) {
                calls.silence.gaveUpInSilence(sentAt);
            }
        });
        start.accept(result);
        long now = time.nanoTime();
        long due = sweepAt.get();
        if (now - due >= 0 && sweepAt.compareAndSet(due, now + SWEEP_NANOS)) {
            var unusedSweep = lockRows.sweep(() -> time.nanoTime() - now > SWEEP_NANOS);
        }
        return result;
    }
}
