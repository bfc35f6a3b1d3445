package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.Decision;
import dev.singleinstance.internal.job.rules.Decision.ProbeLock;
import dev.singleinstance.internal.job.rules.Decision.ReadShards;
import dev.singleinstance.internal.job.rules.Decision.Start;
import dev.singleinstance.internal.job.rules.Decision.TakeLock;
import dev.singleinstance.internal.job.rules.Decision.Write;
import dev.singleinstance.internal.job.rules.Decision.WriteShards;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.rules.Prompt;
import dev.singleinstance.internal.job.rules.Rules;
import dev.singleinstance.internal.job.rules.Situation;
import dev.singleinstance.internal.job.rules.Situation.Lock;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.store.JobId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One turn at a job, a key or a shard: it reads the record, asks the {@link Rules}, and does what they say until they
 * have an answer for its caller. Firings, timers and workers only begin turns. It never blocks, and its stages follow
 * one another, so it needs no lock of its own.
 */
final class Turn {
    private static final int MOST_DECISIONS = 2000;

    private final RecordAccess records;
    private final LeaseManager leases;
    private final ActiveRuns active;
    private final JobId id;
    private final AtomicInteger conflicts = new AtomicInteger();
    private final List<RecordedRun> sentStarts = new ArrayList<>(1);
    private CompletableFuture<Snapshot> latest;
    private @Nullable Snapshot snapshot;
    private List<Snapshot> shards = List.of();
    private Lock lock = Lock.UNKNOWN;
    private @Nullable HeldLease lease;
    private int decisions;

    /** @param read stage 1: the record, which the caller may have read together with others */
    Turn(RecordAccess records, LeaseManager leases, ActiveRuns active, JobId id, CompletableFuture<Snapshot> read) {
        this.records = records;
        this.leases = leases;
        this.active = active;
        this.id = id;
        this.latest = read;
    }

    /**
     * Completes with a decision that only the caller can carry out. If that is {@link Start}, the start is stored, and the
     * caller has the lock for stages 4 to 6, which are a {@link Run}. A turn can be played again with another prompt.
     */
    CompletableFuture<Decision> play(Function<JobRecord, Prompt> prompt) {
        CompletableFuture<Decision> answer = latest.thenCompose(read -> decide(see(read), prompt));
        return Futures.afterEither(answer, (decision, failure) -> {
            boolean runs =
                    decision instanceof Start start && start.record().running().isPresent();
            return letGoOfLock(!runs).thenCompose(done -> answer);
        });
    }

    /** The record as last read or written, or null if the first read has failed. */
    @Nullable
    Snapshot snapshot() {
        return snapshot;
    }

    HeldLease lease() {
        return requireNonNull(lease);
    }

    /** The runs whose start has been sent to the store, whether or not it arrived. */
    List<RecordedRun> sentStarts() {
        return sentStarts;
    }

    private CompletableFuture<Decision> decide(Snapshot now, Function<JobRecord, Prompt> why) {
        if (++decisions > MOST_DECISIONS) {
            throw new IllegalStateException("The record of job " + quote(id.name()) + " does not settle");
        }
        Prompt prompt = why.apply(now.record());
        Decision decision = now.repaired() && prompt instanceof Prompt.Check
                ? new Write(now.record())
                : Rules.next(situation(now, prompt));
        CompletableFuture<Snapshot> next;
        if (decision instanceof ProbeLock) {
            next = probeLock(now);
        } else if (decision instanceof TakeLock) {
            // Stage 2. A wave does stage 3 with it.
            Optional<RecordWrite> start = records.forWave(now, () -> startOnceLocked(now, prompt));
            AtomicBoolean started = new AtomicBoolean();
            return takeLock(now, prompt, start, started).thenCompose(taken -> {
                if (taken && started.get()) {
                    return completedFuture(
                            new Start(see(start.orElseThrow().stored()).record()));
                }
                return (taken && mayBeOutdated(now) ? records.read(id).thenApply(this::see) : completedFuture(now))
                        .thenCompose(fresh -> decide(fresh, why));
            });
        } else if (decision instanceof Start start) {
            // Stage 3. If the record has changed since it was read, decide again.
            start.record().running().ifPresent(sentStarts::add);
            return write(now, start.record(), true)
                    .thenCompose(written -> written.isPresent()
                            ? completedFuture(new Start(see(written.get()).record()))
                            : readAgain(now).thenCompose(fresh -> decide(fresh, why)));
        } else if (decision instanceof Write write) {
            next = write(now, write.record(), false)
                    .thenCompose(written -> written.map(this::see)
                            .map(CompletableFuture::completedFuture)
                            .orElseGet(() -> readAgain(now)));
        } else if (decision instanceof ReadShards) {
            next = readShards(requireNonNull(now.record().shards()));
        } else if (decision instanceof WriteShards write) {
            next = writeShards(write.records()).thenApply(written -> now);
        } else {
            return completedFuture(decision);
        }
        return next.thenCompose(fresh -> decide(fresh, why));
    }

    private Situation situation(Snapshot now, Prompt prompt) {
        Lock known = lock == Lock.UNKNOWN && active.isAlive(id, now.record()) ? Lock.RUNNING_HERE : lock;
        List<JobState> ofShards = shards.stream()
                .map(shard -> records.stateOf(shard.id(), shard.record(), now.record()))
                .toList();
        return new Situation(records.stateOf(now), prompt, known, ofShards);
    }

    /** Goes on from this record, and forgets what was only true of the one before. */
    private Snapshot see(Snapshot fresh) {
        if (snapshot != null && !Objects.equals(snapshot.text(), fresh.text())) {
            ShardedTick before = snapshot.record().shards();
            lock = lock == Lock.TAKEN ? lock : Lock.UNKNOWN;
            shards = before != null && before.isSameAs(fresh.record().shards()) ? shards : List.of();
        }
        snapshot = fresh;
        latest = completedFuture(fresh);
        return fresh;
    }

    private CompletableFuture<Snapshot> readAgain(Snapshot old) {
        return records.afterConflict(old, conflicts).thenApply(this::see);
    }

    private CompletableFuture<Optional<Snapshot>> write(Snapshot now, JobRecord next, boolean startsRun) {
        if (lock == Lock.TAKEN) {
            requireHeld();
        }
        return records.write(now, next, startsRun);
    }

    void requireHeld() {
        if (!lease().isHeld()) {
            throw new LockStoreException(
                    "The lease on " + quote(id.name()) + " ended before the run could start", null);
        }
    }

    /** A free lock may mean a dead holder, or a run that ended just after our read. Reading again tells which. */
    private CompletableFuture<Snapshot> probeLock(Snapshot now) {
        return records.offIoThread(records.calls.isBusy(id.lockName())).thenCompose(busy -> {
            lock = busy ? Lock.BUSY : Lock.FREE;
            return busy || now.record().running().isEmpty()
                    ? completedFuture(now)
                    : records.read(id).thenApply(this::see);
        });
    }

    /** The start that the rules would ask for next. It counts as sent from here on. */
    private Optional<JobRecord> startOnceLocked(Snapshot now, Prompt prompt) {
        if (!mayBeOutdated(now)
                && Rules.next(new Situation(records.stateOf(now), prompt, Lock.TAKEN, List.of())) instanceof Start start
                && start.record().running().isPresent()) {
            sentStarts.add(start.record().running().get());
            return Optional.of(start.record());
        }
        return Optional.empty();
    }

    private CompletableFuture<Boolean> takeLock(
            Snapshot now, Prompt prompt, Optional<RecordWrite> start, AtomicBoolean started) {
        boolean direct = prompt instanceof Prompt.Call call && call.planned().isDirect();
        LockRequest request = records.stateOf(now).settings().request();
        // Shutdown waits for the release.
        active.enter(true);
        return records.offIoThread(Futures.catching(() -> start.isPresent()
                        ? leases.acquireWith(request, start.get().asKeyWrite(), written -> {
                            started.set(written);
                            if (!written) {
                                sentStarts.remove(sentStarts.size() - 1);
                            }
                        })
                        : leases.acquire(id.lockName(), request)))
                .whenComplete((granted, failure) -> {
                    if (failure != null || granted.isEmpty()) {
                        active.leave();
                    }
                })
                .thenApply(granted -> {
                    lock = granted.isPresent() ? Lock.TAKEN : Lock.BUSY;
                    lease = granted.orElse(null);
                    granted.ifPresent(held -> active.holds(held, direct));
                    return granted.isPresent();
                });
    }

    /**
     * Whether a key or a shard must read again, now that it has its lock. Writing its record does not check the job's
     * record, so a pause during a slow call would go unnoticed. A shard always reads again: a newer tick may have been
     * opened just before it got the lock, and none can be while it holds it.
     */
    private boolean mayBeOutdated(Snapshot now) {
        return id.isShard() || (id.isKey() && records.time.nanoTime() - now.readAt() > Rules.MOMENT.toNanos());
    }

    private CompletableFuture<?> letGoOfLock(boolean release) {
        if (lock != Lock.TAKEN) {
            return completedFuture(true);
        }
        lock = Lock.UNKNOWN;
        HeldLease held = lease();
        return (release
                        ? records.offIoThread(held.release()).thenRun(() -> active.released(held))
                        : completedFuture(true))
                .thenRun(active::leave);
    }

    /** The job's record is read again after the shards'. If it still has the tick, no shard had a newer one. */
    private CompletableFuture<Snapshot> readShards(ShardedTick tick) {
        List<JobId> ids =
                IntStream.range(0, tick.count()).mapToObj(id::forShard).toList();
        return Futures.all(ids.stream().map(records::readText).toList(), texts -> texts)
                .thenCompose(texts -> records.read(id).thenApply(job -> {
                    see(job);
                    if (tick.isSameAs(job.record().shards())) {
                        shards = ids.stream()
                                .map(shard ->
                                        records.decode(shard, texts.get(shard.shard()), job.record(), job.readAt()))
                                .toList();
                        records.registry.statusOf(id).hasDamagedShard = false;
                    }
                    return job;
                }));
    }

    private CompletableFuture<?> writeShards(Map<Integer, JobRecord> changes) {
        List<CompletableFuture<Optional<Snapshot>>> writes = shards.stream()
                .map(shard -> changes.containsKey(shard.id().shard())
                        ? records.write(shard, changes.get(shard.id().shard()), false)
                        : completedFuture(Optional.of(shard)))
                .toList();
        return Futures.all(writes, written -> written).thenAccept(written -> {
            boolean all = written.stream().allMatch(Optional::isPresent);
            shards = all ? written.stream().map(Optional::orElseThrow).toList() : List.of();
            // Each try reads every shard, so few are allowed.
            decisions += all ? 0 : MOST_DECISIONS / 20;
        });
    }
}
