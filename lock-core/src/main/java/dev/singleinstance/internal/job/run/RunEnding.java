package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.job.schedule.Instants.millis;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Stages 5 and 6 of a {@link Run}: it writes the outcome, releases the locks, and then reports. */
final class RunEnding {
    /** Between two tries at a write that the store has failed. */
    static final Duration RETRY = Duration.ofMillis(250);

    private final JobEngine engine;
    private final RecordAccess records;
    private final Run run;
    private final JobId id;
    private final Firing firing;
    private final RunWatch watch;
    private final RunLocks locks;
    private final HeldLease lease;
    private final Snapshot started;
    private final long startedAt;
    volatile String traceId = "";

    RunEnding(JobEngine engine, Run run, RunLocks locks, Snapshot started) {
        this.engine = engine;
        this.records = engine.records;
        this.run = run;
        this.id = started.id();
        this.firing = run.firing();
        this.watch = run.watch;
        this.locks = locks;
        this.lease = locks.lease();
        this.started = started;
        this.startedAt = records.time.nanoTime();
    }

    /** To be called once, when the method has returned. Completes when each stage has been tried. */
    CompletableFuture<?> finish(Optional<LossReason> loss, @Nullable Throwable failure) {
        firing.failure = failure;
        if (loss.equals(Optional.of(LossReason.SHUTDOWN))) {
            return endAtShutdown()
                    .thenRun(() -> firing.result.complete(
                            records.reporter.eventOf(id, firing, Outcome.ABANDONED, null, failure)));
        }
        Outcome outcome = loss.isPresent() ? Outcome.LOST : failure == null ? Outcome.SUCCEEDED : Outcome.FAILED;
        Duration duration = Duration.ofNanos(records.time.nanoTime() - startedAt);
        RecordedRun ended = ended(outcome, loss);
        records.ownRuns.add(id, ended);
        // Shutdown waits until the run has been reported, and not only until its lock is released.
        engine.active.enter(true);
        return endInWave(ended)
                .thenCompose(stored ->
                        stored.map(CompletableFuture::completedFuture).orElseGet(() -> writeOutcome(ended, true)))
                .thenAccept(stored -> report(ended, stored, outcome, duration, failure))
                .whenComplete((done, unreported) -> engine.active.leave());
    }

    /** For a method that has not returned. Its lock is left to expire. */
    void writeLoss(LossReason reason) {
        var unused = writeOutcome(ended(Outcome.LOST, Optional.of(reason)), false);
    }

    /** The record may know better than the run: an operator may have ended it. */
    private void report(
            RecordedRun ended, JobRecord stored, Outcome outcome, Duration duration, @Nullable Throwable failure) {
        RecordedRun last = stored.runs().stream()
                .filter(ended::isSameAs)
                .findAny()
                .map(ended::joinedWith)
                .orElse(ended);
        records.ownRuns.replace(id, ended, last);
        firing.wasEvicted = last.evicted();
        JobRunEvent event = records.reporter.eventOf(
                id, firing, last.endedAs(Outcome.LOST) ? Outcome.LOST : outcome, duration, failure);
        boolean willRunAgain =
                records.stateOf(id, stored, started.parent()).owed().willRepeat(ended);
        records.reporter.finished(id, firing, last, event, traceId, willRunAgain);
    }

    /**
     * Writes no outcome. Another instance finds the run ended and reports it, which this one may no longer be able to do.
     * It is told to look as soon as the lock is free.
     */
    private CompletableFuture<?> endAtShutdown() {
        engine.active.enter(true);
        return run.markShutDown()
                .thenCompose(marked -> release())
                .thenCompose(released -> id.isJob()
                        ? engine.doorbell.ring().thenApply(rung -> true)
                        : RecordWrite.offerAgain(records, watch.latest()).thenApply(offered -> true))
                .handle((told, failure) -> {
                    engine.active.leave();
                    return true;
                });
    }

    private RecordedRun ended(Outcome outcome, Optional<LossReason> loss) {
        JobState state = records.stateOf(started);
        return watch.entry()
                .ended(
                        outcome,
                        millis(state.now()),
                        loss,
                        outcome == Outcome.FAILED ? state.owed().retryAt(watch.entry()) : null);
    }

    /** Both stages in one operation. Empty if they are still to do. */
    private CompletableFuture<Optional<JobRecord>> endInWave(RecordedRun ended) {
        Snapshot last = watch.latest();
        return Futures.catching(() -> records.forWave(
                                last,
                                () -> Optional.of(last.record())
                                        .filter(record -> watch.isShownBy(record) && lease.isHeld())
                                        .map(record -> record.ended(ended, requireNonNull(ended.end()))))
                        .map(change -> records.offIoThread(lease.releaseWith(change.asKeyWrite()))
                                .thenApply(done ->
                                        done ? Optional.of(change.stored().record()) : Optional.<JobRecord>empty()))
                        .orElseGet(() -> completedFuture(Optional.empty())))
                .exceptionally(failure -> Optional.empty())
                .thenCompose(
                        stored -> stored.isPresent() ? release().thenApply(done -> stored) : completedFuture(stored));
    }

    /**
     * Writes the outcome, and tries again until the store answers. The lease is kept meanwhile, since a
     * free lock with no outcome would make the run look abandoned. If the lease is lost first, either this write or a
     * peer's mark of the run as abandoned wins.
     *
     * @return the record after the first try or, if that failed, as it is meant to become
     */
    private CompletableFuture<JobRecord> writeOutcome(RecordedRun ended, boolean release) {
        CompletableFuture<Snapshot> written = Futures.catching(() -> closeTickIfAllDone(ended)
                .thenCompose(closed -> records.update(
                        watch.latest(),
                        state -> watch.isShownBy(state.record())
                                ? state.record().ended(ended, requireNonNull(ended.end()))
                                : state.record())));
        return Futures.afterEither(written, (snapshot, failure) -> {
            boolean again = failure instanceof LockStoreException;
            boolean keepLease = again && lease.isKept();
            if (again) {
                locks.keepBriefly();
                records.time.schedule(RETRY, () -> {
                    var unused = writeOutcome(ended, release && keepLease);
                });
            } else if (failure != null) {
                records.reporter.error("Could not write the outcome of", id, failure);
            }
            return (release && !keepLease ? release() : completedFuture(true)).thenApply(done -> {
                if (failure == null
                        && id.isJob()
                        && records.stateOf(snapshot).owed().mayBeMore()) {
                    engine.timer.checkIn(Duration.ZERO, id);
                }
                return failure == null ? snapshot.record() : started.record().ended(ended, requireNonNull(ended.end()));
            });
        });
    }

    /**
     * An instance that is set up without shards may have code that ignores them. If its method did not ask which shard it
     * was, it has done the whole job, so this run is the outcome of the whole tick.
     */
    private CompletableFuture<?> closeTickIfAllDone(RecordedRun ended) {
        ShardedTick tick = started.record().shards();
        if (!id.isShard() || tick == null || run.job().settings().shards() > 1 || firing.askedForShard) {
            return completedFuture(true);
        }
        return records.update(
                id.parent(),
                state -> tick.isSameAs(state.record().shards())
                        ? tick.closedIn(state.record(), tick.run().endedLike(ended))
                        : state.record());
    }

    private CompletableFuture<?> release() {
        return records.offIoThread(locks.release()).thenRun(() -> {
            engine.active.ended(run, lease);
            // An onLoss action may be recording the stop, and needs the beans that shutdown is about to
            // destroy.
            var unused = lease.told().thenRun(engine.active::leave);
        });
    }
}
