package dev.singleinstance.internal.store.row;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Ledger;
import dev.singleinstance.internal.store.Waker;
import dev.singleinstance.spi.RowStore.LockReading;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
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

    private static final int REFUSALS_BEFORE_A_PAUSE = 8;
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
    private final boolean hasPeers;
    private final Timekeeper time;
    private final Runnable retire;
    private final List<Operation<?>> operations = new ArrayList<>();
    private boolean busy;
    private long busySince;
    private boolean pollPlanned;
    private volatile Duration pause = FIRST_PAUSE;
    private volatile String lastHolder = "";
    private volatile long wroteAt;

    /** @param retire forgets the writer if it {@linkplain #isIdle is idle} */
    LedgerWriter(String name, LockRows rows, boolean hasPeers, Timekeeper time, Runnable retire) {
        this.hasPeers = hasPeers;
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
        // An Error can cut a round short, and must not block this lock for good. Rounds that overlap only race for the
        // row.
        if (busy && time.nanoTime() - busySince < TimeUnit.SECONDS.toNanos(hasPeers ? 60 : 1)) {
            return Optional.empty();
        }
        busySince = time.nanoTime();
        List<Operation<?>> round = operations.stream()
                .filter(operation -> !operation.result.isDone())
                .toList();
        operations.clear();
        busy = !round.isEmpty() || (poll && !wakers.isEmpty());
        if (hasPeers && !busy && !wakers.isEmpty() && !pollPlanned) {
            pollPlanned = true;
            time.schedule(pause, () -> advance(true));
        }
        return busy ? Optional.of(round) : Optional.empty();
    }

    private void start(List<Operation<?>> round) {
        CompletableFuture<List<Runnable>> stored = Futures.catching(
                () -> round.size() == 1 && wakers.isEmpty() ? alone(round.get(0)) : throughLedger(round));
        boolean atOnce = stored.isDone();
        var unused = stored.whenComplete((answers, failure) -> {
            if (failure != null) {
                // Each waiter asks again by itself.
                wakers.clear();
            }
            boolean more = endRound();
            if (failure == null) {
                answers.forEach(Runnable::run);
            } else {
                round.forEach(operation -> operation.result.completeExceptionally(Futures.cause(failure)));
            }
            if (atOnce && more) {
                // This thread is a caller's, and other callers could keep it here for ever.
                time.offload(this::advance);
            } else {
                advance();
            }
        });
    }

    /** Whether operations have arrived meanwhile. */
    private synchronized boolean endRound() {
        busy = false;
        return !operations.isEmpty();
    }

    private <T> CompletableFuture<List<Runnable>> alone(Operation<T> operation) {
        return operation.shortCut == null
                ? throughLedger(List.of(operation))
                : operation
                        .shortCut
                        .get()
                        .thenCompose(answer -> answer.isPresent()
                                ? completedFuture(List.of(() -> operation.result.complete(answer.get())))
                                : throughLedger(List.of(operation)));
    }

    private CompletableFuture<List<Runnable>> throughLedger(List<Operation<?>> round) {
        return throughLedger(round, 0);
    }

    /**
     * Completes with what tells the callers and the waiters.
     *
     * @param refusals how many writes have failed in a row. After several the row may be locked, and is given a moment
     */
    private CompletableFuture<List<Runnable>> throughLedger(List<Operation<?>> round, int refusals) {
        return rows.read(name, abandoned(round)).thenCompose(read -> {
            long now = read.now() * 1000;
            long rest = refusals == REFUSALS_BEFORE_A_PAUSE
                    ? FIRST_PAUSE.toNanos()
                    : now - wroteAt < PERIOD_NANOS / 2 ? GIVE_WAY_NANOS - now % PERIOD_NANOS : 0;
            if (hasPeers && rest > 0) {
                return Futures.after(Duration.ofNanos(rest), time).thenCompose(over -> throughLedger(round));
            }
            List<Ledger.Entry> before = LedgerCodec.decode(read.ledger(), read.expires());
            Ledger ledger = new Ledger(before, now);
            List<Operation<?>> live = round.stream()
                    .filter(operation -> !operation.result.isDone())
                    .toList();
            List<Runnable> answers = new ArrayList<>();
            live.forEach(operation -> answers.add(operation.applyTo(ledger)));
            List<Ledger.Entry> after = ledger.entries();
            return (after.equals(before) ? completedFuture(true) : store(read, after, abandoned(round)))
                    .thenCompose(stored -> {
                        if (!stored) {
                            return throughLedger(round, refusals + 1);
                        }
                        wroteAt = after.equals(before) ? wroteAt : now;
                        answers.addAll(handOvers(
                                ledger, after.isEmpty() ? "" : after.get(0).token()));
                        return completedFuture(answers);
                    });
        });
    }

    private CompletableFuture<Boolean> store(LockReading read, List<Ledger.Entry> entries, BooleanSupplier abandoned) {
        if (entries.isEmpty()) {
            return rows.delete(name, read.version(), abandoned);
        }
        long keep = entries.stream().mapToLong(Ledger.Entry::expiry).max().orElseThrow() - read.now() * 1000;
        return rows.write(
                        name,
                        read.ledger().isEmpty() ? null : read.version(),
                        LedgerCodec.encode(entries),
                        keep,
                        abandoned)
                .thenApply(OptionalLong::isPresent);
    }

    private static BooleanSupplier abandoned(List<Operation<?>> round) {
        return () -> !round.isEmpty() && round.stream().allMatch(operation -> operation.result.isDone());
    }

    /** A lock that has just changed hands is likely to again soon, and one that has not is read less and less often. */
    private List<Runnable> handOvers(Ledger ledger, String holder) {
        pause = holder.equals(lastHolder)
                ? Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE))
                : FIRST_PAUSE;
        lastHolder = holder;
        List<Runnable> granted = new ArrayList<>();
        wakers.forEach((token, waker) -> {
            if (!ledger.waits(token)) {
                wakers.remove(token);
                if (ledger.holds(token)) {
                    granted.add(waker::handOver);
                }
            }
        });
        return granted;
    }
}
