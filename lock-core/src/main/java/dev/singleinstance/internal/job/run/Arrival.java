package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;
import static dev.singleinstance.internal.job.schedule.Instants.later;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.Decision;
import dev.singleinstance.internal.job.rules.Rules;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Takes a firing that has reached the job's method to its run or its skip. A firing that comes back arrives anew. */
final class Arrival {
    /** What a start may spend on waiting for a permit and for the lock. */
    private static final Duration OWN_WAITS = Duration.ofSeconds(2);

    private final JobEngine engine;
    private final RecordAccess records;
    private final Timekeeper time;
    private final JobId id;
    private final Firing firing;
    private final long beganAt;
    private final Instant firedAt;
    private volatile Optional<HeldLease> permit = Optional.empty();
    private volatile boolean givenUp;

    Arrival(JobEngine engine, JobId id, Firing firing) {
        this.engine = engine;
        this.records = engine.records;
        this.time = records.time;
        this.id = id;
        this.firing = firing;
        this.beganAt = time.nanoTime();
        this.firedAt = time.now();
    }

    CompletableFuture<Optional<Run>> begin() {
        if (firing.wasEvicted) {
            return completedFuture(skip(Outcome.SKIPPED_TAKEN, null, null));
        }
        if (!engine.active.enter(firing.isDirect())) {
            // A context that starts again resumes its scheduler a moment before us, so this firing waits too.
            return completedFuture(skip(Outcome.SKIPPED_SHUTDOWN, null, null));
        }
        records.reporter.fired(id, firing, firedAt);
        CompletableFuture<Optional<Run>> answer =
                (engine.limit.appliesTo(id) ? takePermitAndTurn() : takeTurn()).copy();
        return records.calls
                .within(records.overdue.plus(OWN_WAITS), answer)
                .exceptionallyCompose(failure -> answer.isCancelled() ? completedFuture(giveUp()) : answer)
                .whenComplete((run, failure) -> {
                    if (failure != null || run.isEmpty()) {
                        engine.active.leave();
                    }
                });
    }

    /** If its calls go on after all, they start nothing and report nothing. */
    private Optional<Run> giveUp() {
        try {
            return failed(new LockStoreException("The start of job " + quote(id.name()) + " did not end", null), null);
        } finally {
            givenUp = true;
        }
    }

    /** The permit comes first, so that no run is recorded while the limit is reached. */
    private CompletableFuture<Optional<Run>> takePermitAndTurn() {
        return Futures.afterEither(
                records.offIoThread(
                        Futures.catching(() -> engine.limit.take(id, firing.isDirect() || firing.failure != null))),
                (taken, failure) -> {
                    if (failure != null) {
                        return completedFuture(failed(failure, null));
                    }
                    firing.metLimit = taken.isEmpty();
                    if (taken.isEmpty()) {
                        return completedFuture(skip(Outcome.SKIPPED_BUSY, null, null));
                    }
                    permit = taken;
                    CompletableFuture<Optional<Run>> turn = Futures.catching(this::takeTurn);
                    return Futures.afterEither(
                            turn,
                            (run, unstarted) -> unstarted == null && run.isPresent()
                                    ? turn
                                    : records.offIoThread(taken.get().release()).thenCompose(released -> turn));
                });
    }

    private CompletableFuture<Optional<Run>> takeTurn() {
        Turn turn = engine.turn(id, read());
        return turn.play(record -> engine.callOf(id, firing, record, Duration.ofNanos(time.nanoTime() - beganAt)))
                .thenCompose(decision -> carryOut(decision, turn))
                .whenComplete((run, failure) -> {
                    if ((failure != null || run.isEmpty())
                            && firing.failure == null
                            && !turn.sentStarts().isEmpty()) {
                        engine.unbegunStarts.giveBack(firing, turn);
                    }
                })
                .exceptionally(failure -> failed(Futures.cause(failure), turn.snapshot()));
    }

    private CompletableFuture<Snapshot> read() {
        Snapshot known = firing.known.getAndSet(null);
        if (known != null) {
            return completedFuture(known);
        }
        // The scheduler's thread is not kept waiting for a node that is known to be silent.
        return firing.canWait() && records.calls.isSilent(id.name())
                ? failedFuture(
                        new LockStoreException("The store of job " + quote(id.name()) + " has stopped answering", null))
                : records.read(id);
    }

    private CompletableFuture<Optional<Run>> carryOut(Decision decision, Turn turn) {
        Snapshot snapshot = requireNonNull(turn.snapshot());
        ShardedTick open = snapshot.record().shards();
        if (id.isJob() && open != null && open.run().id().equals(firing.id)) {
            // Also after a skip, if only the reply to its write was lost. It runs and reports nothing: each shard does.
            firing.settle(Optional.empty());
            engine.workers.takeShardsOf(records.registry.jobOf(id));
            return engine.reviewShards(id).thenApply(done -> Optional.empty());
        }
        if (decision instanceof Decision.Start) {
            return begun(snapshot, turn);
        }
        if (decision instanceof Decision.LookAgainIn later) {
            return records.offIoThread(records.calls.pause(later.pause())).thenCompose(over -> takeTurn());
        }
        Outcome reason = ((Decision.Skip) decision).reason();
        if (reason == Outcome.SKIPPED_CLOCK) {
            engine.standstills.sitOut(id, firing, snapshot.record());
            records.reporter.wrongClock(id, requireNonNull(snapshot.record().progressOf(firing.planned.trigger())));
        }
        if (snapshot.repaired()
                || snapshot.record().newest().filter(RecordedRun::wasCutOff).isPresent()) {
            engine.timer.checkIn(Rules.MOMENT, id);
        }
        return completedFuture(skip(reason, null, snapshot));
    }

    private CompletableFuture<Optional<Run>> begun(Snapshot started, Turn turn) {
        HeldLease lease = turn.lease();
        try {
            RunLocks locks = new RunLocks(lease, permit);
            boolean held = locks.areHeld();
            boolean late = givenUp || (firing.failure == null && firing.request.isGivenUp(time.now()));
            if (!held || late) {
                String why = held ? "too late for its caller" : "only after its lease had ended";
                throw new LockStoreException("The start of job " + quote(id.name()) + " was stored " + why, null);
            }
            records.reporter.started(id, firing);
            Run run = new Run(engine, firing, locks, started);
            records.registry.listeners().forEach(listener -> listener.began(run));
            return completedFuture(Optional.of(run));
        } catch (RuntimeException | Error failure) {
            return records.offIoThread(lease.release()).thenCompose(released -> {
                engine.active.released(lease);
                return failedFuture(failure);
            });
        }
    }

    private Optional<Run> failed(Throwable cause, @Nullable Snapshot seen) {
        skip(Outcome.STORE_FAILURE, cause, seen);
        if (records.registry.jobOf(id).settings().shards() > 1) {
            // The write that opens the tick may have arrived.
            engine.timer.checkIn(Rules.MOMENT, id);
        }
        if (firing.isDirect() || !(cause instanceof LockStoreException)) {
            throw new CompletionException(cause);
        }
        return Optional.empty();
    }

    private Optional<Run> skip(Outcome reason, @Nullable Throwable failure, @Nullable Snapshot seen) {
        if (givenUp) {
            return Optional.empty();
        }
        records.reporter.skipped(id, firing, reason, failure);
        if (id.isJob() && !firing.isDirect()) {
            // A peer may be handing out this tick's shards, and would have a head start until the next poll.
            engine.workers.expect(id, time.now().plus(Rules.MOMENT.dividedBy(2)));
        }
        if (firing.canWait()
                && (reason == Outcome.SKIPPED_BUSY
                        || reason == Outcome.SKIPPED_SHUTDOWN
                        || failure instanceof LockStoreException)) {
            if (firing.wait == null) {
                // The newest run was recorded before this firing, even if a peer's fast clock gave it a later time.
                Instant newest = Optional.ofNullable(seen)
                        .flatMap(snapshot -> snapshot.record().newest())
                        .map(run -> run.end() != null ? run.end() : run.start())
                        .orElse(null);
                firing.wait = new Firing.Wait(later(firedAt, newest), time.nanoTime(), false);
            }
            engine.timer.await(id, firing);
        }
        return Optional.empty();
    }
}
