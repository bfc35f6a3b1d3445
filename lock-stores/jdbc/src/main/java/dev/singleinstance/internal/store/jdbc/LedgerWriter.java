package dev.singleinstance.internal.store.jdbc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Ledger;
import dev.singleinstance.internal.store.Waker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * This instance's operations on one lock, in order. A round reads the lock's row, applies all operations that are waiting to its
 * {@link Ledger}, and writes it back if nobody else has meanwhile. So threads that want one lock share a commit, and do not
 * race each other for the row. While claims of this instance wait, it goes on reading, since only that shows a peer's release.
 */
final class LedgerWriter {

    /** One operation.
     *
     * @param shortCut tried first if the operation is alone. It answers without a read, or else is empty
     */
    record Operation<T>(
            CompletableFuture<T> result,
            Function<Ledger, T> rule,
            @Nullable Supplier<CompletableFuture<Optional<T>>> shortCut) {

        /** Returns what tells the caller, once the ledger is stored. */
        Runnable applyTo(Ledger ledger) {
            T answer = rule.apply(ledger);
            return () -> result.complete(answer);
        }
    }

    private static final Duration FIRST_PAUSE = Duration.ofMillis(1);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(50);

    /**
     * A writer that keeps writing would beat one that is further from the database every time. So in each period of the
     * database's clock, those that have written lately all leave the row alone for a moment.
     */
    private static final long PERIOD_NANOS = Duration.ofMillis(250).toNanos();

    private static final long GIVE_WAY_NANOS = Duration.ofMillis(20).toNanos();

    /** By token. Only a round changes it. */
    final Map<String, Waker> wakers = new ConcurrentHashMap<>();

    private final String name;
    private final LockRows rows;
    private final Timekeeper time;
    private final Runnable retire;
    private final List<Operation<?>> operations = new ArrayList<>();
    private boolean busy;
    private boolean pollPlanned;
    private volatile Duration pause = FIRST_PAUSE;
    private volatile String lastHolder = "";
    private volatile long wroteAt;

    /** @param retire forgets the writer if it {@linkplain #isIdle is idle} */
    LedgerWriter(String name, LockRows rows, Timekeeper time, Runnable retire) {
        this.name = name;
        this.rows = rows;
        this.time = time;
        this.retire = retire;
    }

    /** The caller must then call {@link #advance}. */
    synchronized void add(Operation<?> operation) {
        operations.add(operation);
    }

    synchronized boolean isIdle() {
        return !busy && operations.isEmpty() && wakers.isEmpty();
    }

    void advance() {
        advance(false);
    }

    private void advance(boolean poll) {
        Optional<List<Operation<?>>> round = nextRound(poll);
        round.ifPresentOrElse(this::start, retire);
    }

    /** A round without operations only reads, for the claims that wait. */
    private synchronized Optional<List<Operation<?>>> nextRound(boolean poll) {
        pollPlanned &= !poll;
        if (busy) {
            return Optional.empty();
        }
        List<Operation<?>> round = operations.stream()
                .filter(operation -> !operation.result.isDone())
                .toList();
        operations.clear();
        busy = !round.isEmpty() || (poll && !wakers.isEmpty());
        if (!busy && !wakers.isEmpty() && !pollPlanned) {
            pollPlanned = true;
            time.schedule(pause, () -> advance(true));
        }
        return busy ? Optional.of(round) : Optional.empty();
    }

    private void start(List<Operation<?>> round) {
        var unused = Futures.catching(
                        () -> round.size() == 1 && wakers.isEmpty() ? alone(round.get(0)) : throughLedger(round))
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        // Each waiter asks again by itself.
                        wakers.clear();
                        round.forEach(operation -> operation.result.completeExceptionally(Futures.cause(failure)));
                    }
                    synchronized (this) {
                        busy = false;
                    }
                    advance();
                });
    }

    private <T> CompletableFuture<Boolean> alone(Operation<T> operation) {
        return operation.shortCut == null
                ? throughLedger(List.of(operation))
                : operation
                        .shortCut
                        .get()
                        .thenCompose(answer -> answer.isPresent()
                                ? completedFuture(operation.result.complete(answer.get()))
                                : throughLedger(List.of(operation)));
    }

    private CompletableFuture<Boolean> throughLedger(List<Operation<?>> round) {
        return rows.read(name, abandoned(round)).thenCompose(read -> {
            long now = read.now() * 1000;
            if (now % PERIOD_NANOS < GIVE_WAY_NANOS && now - wroteAt < PERIOD_NANOS / 2) {
                return Futures.after(Duration.ofNanos(GIVE_WAY_NANOS - now % PERIOD_NANOS), time)
                        .thenCompose(over -> throughLedger(round));
            }
            List<Ledger.Entry> before = read.row()
                    .map(row -> LedgerCodec.decode(row.content(), row.time()))
                    .orElse(List.of());
            Ledger ledger = new Ledger(before, now);
            List<Operation<?>> live = round.stream()
                    .filter(operation -> !operation.result.isDone())
                    .toList();
            List<Runnable> answers =
                    live.stream().map(operation -> operation.applyTo(ledger)).toList();
            List<Ledger.Entry> after = ledger.entries();
            return (after.equals(before) ? completedFuture(true) : store(read.row(), after, now, abandoned(live)))
                    .thenCompose(stored -> {
                        if (!stored) {
                            return throughLedger(live);
                        }
                        wroteAt = after.equals(before) ? wroteAt : now;
                        answers.forEach(Runnable::run);
                        wake(ledger, after.isEmpty() ? "" : after.get(0).token());
                        return completedFuture(true);
                    });
        });
    }

    private CompletableFuture<Boolean> store(
            Optional<RowRead.Row> row, List<Ledger.Entry> entries, long now, BooleanSupplier abandoned) {
        if (entries.isEmpty()) {
            return rows.delete(name, row.orElseThrow().version(), abandoned);
        }
        long keep = entries.stream().mapToLong(Ledger.Entry::expiry).max().orElseThrow() - now;
        return rows.write(
                        name,
                        row.stream().mapToLong(RowRead.Row::version).findAny(),
                        LedgerCodec.encode(entries),
                        keep,
                        abandoned)
                .thenApply(OptionalLong::isPresent);
    }

    private static BooleanSupplier abandoned(List<Operation<?>> round) {
        return () -> !round.isEmpty() && round.stream().allMatch(operation -> operation.result.isDone());
    }

    /** A lock that has just changed hands is likely to again soon, and one that has not is read less and less often. */
    private void wake(Ledger ledger, String holder) {
        pause = holder.equals(lastHolder)
                ? Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE))
                : FIRST_PAUSE;
        lastHolder = holder;
        wakers.forEach((token, waker) -> {
            if (!ledger.waits(token)) {
                wakers.remove(token);
                if (ledger.holds(token)) {
                    waker.handOver();
                }
            }
        });
    }
}
