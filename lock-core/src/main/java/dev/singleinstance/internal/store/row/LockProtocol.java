package dev.singleinstance.internal.store.row;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.Ledger;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.Waker;
import dev.singleinstance.internal.store.WaveStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The operations on locks, with a short cut for the usual case. A claim that finds its lock free is alone in its row, and
 * takes, renews and releases it with one call each, by the row's version. Once anybody else has written the row,
 * that version no longer matches, and the claim goes through the {@link Ledger} like any other.
 */
final class LockProtocol {

    /** @param until on this JVM's clock; a renewal after that must not bring the lock back, so it has to read */
    private record Alone(long version, long until) {}

    private final Map<String, LedgerWriter> writers = new ConcurrentHashMap<>();

    /** Weak, since a claim can end without a release. */
    private final Map<Claim, Alone> alone = Collections.synchronizedMap(new WeakHashMap<>());

    private final LockRows rows;
    private final Timekeeper time;

    private final boolean hasPeers;

    LockProtocol(LockRows rows, boolean hasPeers, Timekeeper time) {
        this.hasPeers = hasPeers;
        this.rows = rows;
        this.time = time;
    }

    void acquire(CompletableFuture<Boolean> result, Claim claim) {
        add(
                claim.name(),
                writer -> new LedgerWriter.Operation<>(
                        result, ledger -> ledger.take(claim), () -> writeAlone(result, claim, null, true)));
    }

    /** The writer wakes the claim once its grant is stored, which the ledger alone cannot know. */
    void queue(CompletableFuture<QueueResult> result, Claim claim, Duration patience, Waker waker) {
        add(
                claim.name(),
                writer -> new LedgerWriter.Operation<>(
                        result,
                        ledger -> {
                            QueueResult answer = ledger.queue(claim, patience);
                            writer.wakers.compute(
                                    claim.token(), (token, earlier) -> answer == QueueResult.WAITING ? waker : null);
                            return answer;
                        },
                        () -> writeAlone(result, claim, null, QueueResult.GRANTED)));
    }

    void renew(CompletableFuture<Boolean> result, Claim claim) {
        add(
                claim.name(),
                writer -> new LedgerWriter.Operation<>(result, ledger -> ledger.renew(claim), () -> {
                    Alone own = alone.remove(claim);
                    return own == null || time.nanoTime() - own.until >= 0
                            ? completedFuture(Optional.empty())
                            : writeAlone(result, claim, own.version, true);
                }));
    }

    void release(CompletableFuture<Boolean> result, Claim claim) {
        add(
                claim.name(),
                writer -> new LedgerWriter.Operation<>(result, ledger -> ledger.remove(claim.token()), () -> {
                    Alone own = alone.remove(claim);
                    return own == null
                            ? completedFuture(Optional.empty())
                            : rows.delete(claim.name(), own.version, result::isDone)
                                    .thenApply(deleted -> Optional.of(true).filter(answer -> deleted));
                }));
    }

    <T> void onLedger(CompletableFuture<T> result, String name, Function<Ledger, T> rule) {
        add(name, writer -> new LedgerWriter.Operation<>(result, rule, null));
    }

    /** Blocks. A claim that is not known to be alone, as while it is being renewed, is left out. */
    List<Boolean> wave(List<WaveStore.Move> moves, RowIds ids, BulkRows bulk) {
        long sentAt = time.nanoTime();
        Map<String, WaveStore.Move> byName = new LinkedHashMap<>();
        List<BulkRows.RowMove> sent = new ArrayList<>();
        for (WaveStore.Move move : moves) {
            Claim claim = move.claim();
            Alone own = move.starts() ? null : alone.get(claim);
            if ((move.starts() || own != null) && byName.putIfAbsent(claim.name(), move) == null) {
                WaveStore.KeyWrite write = move.write();
                sent.add(new BulkRows.RowMove(
                        rows.change(
                                claim.name(),
                                LedgerCodec.ofOnlyHolder(claim),
                                own == null ? 0 : own.version,
                                claim.ttl().toNanos()),
                        move.starts(),
                        write.expected(),
                        write.next() == null ? null : ids.rowOf(write.key(), write.next(), write.listing())));
            }
        }
        List<Boolean> answers = bulk.wave(sent);
        Set<Claim> done = new HashSet<>();
        int i = 0;
        for (WaveStore.Move move : byName.values()) {
            Claim claim = move.claim();
            if (answers.get(i) && done.add(claim) && move.starts()) {
                alone.put(
                        claim,
                        new Alone(
                                sent.get(i).lock().row().version(),
                                sentAt + claim.ttl().toNanos()));
            }
            i++;
        }
        return moves.stream().map(move -> done.contains(move.claim())).toList();
    }

    private <T> CompletableFuture<Optional<T>> writeAlone(
            CompletableFuture<T> result, Claim claim, @Nullable Long expected, T answer) {
        long ttl = claim.ttl().toNanos();
        long until = time.nanoTime() + ttl;
        return rows.write(claim.name(), expected, LedgerCodec.ofOnlyHolder(claim), ttl, result::isDone)
                .thenApply(version -> {
                    version.ifPresent(written -> alone.put(claim, new Alone(written, until)));
                    return Optional.of(answer).filter(granted -> version.isPresent());
                });
    }

    /** Inside the map's own lock, so that no writer is forgotten with an operation in it. */
    private void add(String name, Function<LedgerWriter, LedgerWriter.Operation<?>> operation) {
        requireNonNull(writers.compute(name, (same, known) -> {
                    LedgerWriter writer = known != null
                            ? known
                            : new LedgerWriter(
                                    name,
                                    rows,
                                    hasPeers,
                                    time,
                                    () -> writers.computeIfPresent(name, (key, last) -> last.isIdle() ? null : last));
                    writer.add(operation.apply(writer));
                    return writer;
                }))
                .advance();
    }
}
