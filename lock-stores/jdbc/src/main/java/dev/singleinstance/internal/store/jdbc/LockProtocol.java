package dev.singleinstance.internal.store.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.Ledger;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.Waker;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * The operations on locks, with a short cut for the usual case. A claim that finds its lock free is alone in its row, and
 * takes, renews and releases it with one statement each, by the row's version. Once anybody else has written the row,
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

    LockProtocol(LockRows rows, Timekeeper time) {
        this.rows = rows;
        this.time = time;
    }

    void acquire(CompletableFuture<Boolean> result, Claim claim) {
        add(
                claim.name(),
                writer -> new LedgerWriter.Operation<>(
                        result,
                        ledger -> ledger.take(claim),
                        () -> writeAlone(result, claim, OptionalLong.empty(), true)));
    }

    /** The writer wakes the claim once its grant is stored, which the ledger alone cannot know. */
    void queue(CompletableFuture<QueueResult> result, Claim claim, Duration patience, Waker waker) {
        add(
                claim.name(),
                writer -> new LedgerWriter.Operation<>(
                        result,
                        ledger -> {
                            QueueResult answer = ledger.queue(claim, patience, () -> {});
                            writer.wakers.compute(
                                    claim.token(), (token, earlier) -> answer == QueueResult.WAITING ? waker : null);
                            return answer;
                        },
                        () -> writeAlone(result, claim, OptionalLong.empty(), QueueResult.GRANTED)));
    }

    void renew(CompletableFuture<Boolean> result, Claim claim) {
        add(
                claim.name(),
                writer -> new LedgerWriter.Operation<>(result, ledger -> ledger.renew(claim), () -> {
                    Alone own = alone.remove(claim);
                    return own == null || time.nanoTime() - own.until >= 0
                            ? completedFuture(Optional.empty())
                            : writeAlone(result, claim, OptionalLong.of(own.version), true);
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

    private <T> CompletableFuture<Optional<T>> writeAlone(
            CompletableFuture<T> result, Claim claim, OptionalLong expected, T answer) {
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
                                    time,
                                    () -> writers.computeIfPresent(name, (key, last) -> last.isIdle() ? null : last));
                    writer.add(operation.apply(writer));
                    return writer;
                }))
                .advance();
    }
}
