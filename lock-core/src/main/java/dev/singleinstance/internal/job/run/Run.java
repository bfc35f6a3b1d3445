package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.job.schedule.Instants.millis;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.Lease;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A started run: it holds its lock, and the record shows it in progress. The caller calls the method, and then leaves. */
public final class Run {
    private static final Duration RETRY = Duration.ofMillis(250);

    private final JobEngine engine;
    private final RecordAccess records;
    private final Job job;
    private final Firing firing;
    private final HeldLease lease;
    private final Snapshot started;
    private final Optional<HeldLease> permit;
    private final RecordedRun entry;
    private final long startedAt;
    private volatile String traceId = "";
    private volatile boolean returned;

    private volatile @Nullable StagedCrash crash;
    private final CompletableFuture<Boolean> over = new CompletableFuture<>();
    volatile @Nullable TaskRun task;
    final RunWatch watch;

    /** @param permit what counts it towards its job's {@code maxConcurrent} */
    Run(JobEngine engine, Firing firing, HeldLease lease, Optional<HeldLease> permit, Snapshot started) {
        this.engine = engine;
        this.records = engine.records;
        this.job = records.registry.jobOf(started.id());
        this.firing = firing;
        this.lease = lease;
        this.started = started;
        this.permit = permit;
        this.watch = new RunWatch(records, lease, started);
        this.entry = started.record().runs().get(0);
        this.startedAt = records.time.nanoTime();
        ShardedTick tick = started.record().shards();
        if (id().isShard() && tick != null) {
            firing.shard =
                    new Firing.Shard(id().shard(), tick.count(), tick.run().id());
        }
        firing.progress = watch.progress;
        engine.active.began(this);
        records.ownRuns.add(id(), entry);
        engine.planWatch();
        lease.onLapse(this::lost);
        permit.ifPresent(held -> held.onLapse(lease::lose));
    }

    public JobId id() {
        return started.id();
    }

    public Job job() {
        return job;
    }

    public Firing firing() {
        return firing;
    }

    public Lease lease() {
        return lease;
    }

    /** The local date that the tick's cron named, if the job or key was daily at that tick. */
    public Optional<LocalDate> date() {
        return Optional.ofNullable(entry.date());
    }

    /** When this tick was first started, by hand or not. Empty if the record cannot tell, as for a run by hand. */
    public Optional<Instant> firstStart() {
        ShardedTick shards = id().isJob() ? null : started.record().shards();
        RecordedRun own = shards == null ? entry : shards.run();
        return Optional.ofNullable(own.isDirect() ? null : own.firstStart())
                .map(first -> started.record().runs().stream()
                        .filter(run -> own.tick() != null && own.tick().equals(run.tick()))
                        .flatMap(run -> Stream.ofNullable(run.start()))
                        .reduce(first, (one, other) -> one.isBefore(other) ? one : other));
    }

    /** Whether the job or key has a schedule with ticks, here or, going by the record, on another instance. */
    public boolean hasTicks() {
        return job
                .triggers()
                .description()
                .or(() -> Optional.ofNullable(started.record().schedule()))
                .stream()
                .flatMap(schedule -> Stream.of(schedule.split("; ", -1)))
                .anyMatch(trigger -> !trigger.startsWith("fixedDelay"));
    }

    /** What a change of its own key's schedule passes as its caller. Null for a direct call, which is like any other caller. */
    public @Nullable String idIfScheduled() {
        return entry.isDirect() ? null : entry.id();
    }

    /** Says in the record that this run is safe to repeat. Completes after one try, and never fails. */
    public CompletableFuture<?> markSafeToRepeat() {
        return !entry.isDirect() && watch.mark(Mark.SAFE) ? writeMarks() : completedFuture(true);
    }

    public void stepCommitted() {
        watch.progress.stepCommitted();
        records.registry.listeners().forEach(listener -> listener.stepCommitted(this));
    }

    /** For a test. The run will record no outcome, as if its instance died before that. */
    public StagedCrash stageCrash() {
        StagedCrash staged = new StagedCrash(engine, this, lease, permit);
        crash = staged;
        return staged;
    }

    /** Throws an {@code Error} once a staged crash has struck. */
    public void ensureAlive() {
        Optional.ofNullable(crash).ifPresent(StagedCrash::throwIfStruck);
    }

    /** Completes when it has ended and has been reported. */
    public CompletableFuture<?> over() {
        return over;
    }

    public void traced(String traceId) {
        this.traceId = traceId;
    }

    /**
     * Ends one call of the method. Unless the run is shared by several, that writes the outcome and releases the lock.
     * Completes when both have been tried, and never fails.
     */
    public CompletableFuture<?> leave(Firing call, @Nullable Throwable failure) {
        return call.shared != null ? call.shared.leave(call, failure) : end(failure);
    }

    void afterOneTtl(Runnable action) {
        records.time.schedule(records.stateOf(started).ttl(), () -> records.time.offload(action));
    }

    boolean hasReturned() {
        return returned;
    }

    boolean isAliveIn(JobRecord record) {
        return isShownBy(record) && lease.isKept();
    }

    private void lost(LossReason reason) {
        // A method that hangs must not keep other keys waiting for ever.
        permit.ifPresent(held -> held.lose(reason));
        TaskRun calls = task;
        if (reason == LossReason.MAX_HOLD && calls != null && calls.endAtMaxRuntime()) {
            var unused = end(calls.failure());
        } else if (reason == LossReason.MAX_HOLD) {
            // A hung method may never return, and its run must not pass for abandoned and be started again.
            var unused = writeOutcome(ended(Outcome.LOST, Optional.of(reason)), false);
        }
        if (reason == LossReason.SHUTDOWN) {
            // Now, since the method may not return before the process ends.
            var unused = markShutDown();
        } else {
            records.time.schedule(JobEngine.TIME_TO_STOP, this::checkIfHung);
        }
    }

    private CompletableFuture<?> markShutDown() {
        watch.mark(Mark.SHUTDOWN);
        if (firing.planned.trigger().repeats() && job.settings().rerunsOf(watch.entry()) > 0) {
            watch.mark(Mark.HAND_OVER);
        }
        return writeMarks();
    }

    /** Tries again in the background for as long as the run goes on. */
    private CompletableFuture<?> writeMarks() {
        return watch.writeMarks().handle((written, failure) -> {
            if (failure != null && (lease.isHeld() || (watch.entry().is(Mark.SHUTDOWN) && !returned))) {
                records.time.schedule(RETRY, () -> {
                    var unused = writeMarks();
                });
            }
            return true;
        });
    }

    /**
     * Writes no outcome. Another instance finds the run ended and reports it, which this one may no longer be able to do.
     * It is told to look as soon as the lock is free.
     */
    private CompletableFuture<?> endAtShutdown() {
        engine.active.enter(true);
        return markShutDown()
                .thenCompose(marked -> release())
                .thenCompose(released -> id().isJob()
                        ? engine.doorbell.ring().thenApply(rung -> true)
                        : records.offerAgain(watch.latest()).thenApply(offered -> true))
                .handle((told, failure) -> {
                    engine.active.leave();
                    return true;
                });
    }

    private synchronized void checkIfHung() {
        if (!returned) {
            records.registry.statusOf(id()).hung.add(this);
            records.reporter.hung(id(), entry);
        }
    }

    private CompletableFuture<?> end(@Nullable Throwable failure) {
        return recordEnd(failure).whenComplete((done, unreported) -> over.complete(true));
    }

    private CompletableFuture<?> recordEnd(@Nullable Throwable failure) {
        synchronized (this) {
            returned = true;
            records.registry.statusOf(id()).hung.remove(this);
        }
        StagedCrash staged = crash;
        if (staged != null) {
            return staged.end();
        }
        firing.failure = failure;
        TaskRun calls = task;
        Optional<LossReason> loss = calls != null && calls.isDoneUnlessCalledAgain() ? Optional.empty() : lease.loss();
        if (loss.equals(Optional.of(LossReason.SHUTDOWN))) {
            return endAtShutdown()
                    .thenRun(() -> firing.result.complete(
                            records.reporter.eventOf(id(), firing, Outcome.ABANDONED, null, failure)));
        }
        Outcome outcome = loss.isPresent() ? Outcome.LOST : failure == null ? Outcome.SUCCEEDED : Outcome.FAILED;
        Duration duration = Duration.ofNanos(records.time.nanoTime() - startedAt);
        RecordedRun ended = ended(outcome, loss);
        records.ownRuns.add(id(), ended);
        // Shutdown waits until the run has been reported, and not only until its lock is released.
        engine.active.enter(true);
        return endInWave(ended)
                .thenCompose(stored ->
                        stored.map(CompletableFuture::completedFuture).orElseGet(() -> writeOutcome(ended, true)))
                .thenAccept(stored -> {
                    RecordedRun last = stored.runs().stream()
                            .filter(ended::isSameAs)
                            .findAny()
                            .map(ended::joinedWith)
                            .orElse(ended);
                    records.ownRuns.replace(id(), ended, last);
                    firing.wasEvicted = last.evicted();
                    JobRunEvent event = records.reporter.eventOf(
                            id(), firing, last.endedAs(Outcome.LOST) ? Outcome.LOST : outcome, duration, failure);
                    records.reporter.finished(
                            id(),
                            firing,
                            last,
                            event,
                            traceId,
                            records.stateOf(id(), stored, started.parent())
                                    .owed()
                                    .willRepeat(ended));
                })
                .whenComplete((done, unreported) -> engine.active.leave());
    }

    private RecordedRun ended(Outcome outcome, Optional<LossReason> loss) {
        JobState state = records.stateOf(started);
        return watch.entry()
                .ended(
                        outcome,
                        millis(state.now()),
                        loss,
                        outcome == Outcome.FAILED ? state.owed().retryAt(entry) : null);
    }

    /** Stages 5 and 6 in one operation. Empty if they are still to do. */
    private CompletableFuture<Optional<JobRecord>> endInWave(RecordedRun ended) {
        Snapshot last = watch.latest();
        return Futures.catching(() -> records.forWave(
                                last,
                                () -> Optional.of(last.record())
                                        .filter(record -> isShownBy(record) && lease.isHeld())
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
     * Stages 5 and 6. Writes the outcome, and tries again until the store answers. The lease is kept meanwhile, since a
     * free lock with no outcome would make the run look abandoned. If the lease is lost first, either this write or a
     * peer's mark of the run as abandoned wins.
     *
     * @return the record after the first try or, if that failed, as it is meant to become
     */
    private CompletableFuture<JobRecord> writeOutcome(RecordedRun ended, boolean release) {
        CompletableFuture<Snapshot> written = Futures.catching(() -> closeTickIfAllDone(ended)
                .thenCompose(closed -> records.update(
                        watch.latest(),
                        state -> isShownBy(state.record())
                                ? state.record().ended(ended, requireNonNull(ended.end()))
                                : state.record())));
        return Futures.afterEither(written, (snapshot, failure) -> {
            boolean again = failure instanceof LockStoreException;
            boolean keepLease = again && lease.isKept();
            if (again) {
                records.time.schedule(RETRY, () -> {
                    var unused = writeOutcome(ended, release && keepLease);
                });
            } else if (failure != null) {
                records.reporter.error("Could not write the outcome of", id(), failure);
            }
            return (release && !keepLease ? release() : completedFuture(true)).thenApply(done -> {
                if (failure == null
                        && id().isJob()
                        && records.stateOf(snapshot).owed().mayBeMore()) {
                    engine.timer.checkIn(Duration.ZERO, id());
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
        if (!id().isShard() || tick == null || job.settings().shards() > 1 || firing.askedForShard) {
            return completedFuture(true);
        }
        return records.update(
                id().parent(),
                state -> tick.isSameAs(state.record().shards())
                        ? tick.closedIn(state.record(), tick.run().endedLike(ended))
                        : state.record());
    }

    private boolean isShownBy(JobRecord record) {
        return record.running().filter(entry::isSameAs).isPresent();
    }

    private CompletableFuture<?> release() {
        return records.offIoThread(CompletableFuture.allOf(
                        lease.release(), permit.map(HeldLease::release).orElseGet(() -> completedFuture(null))))
                .thenRun(() -> {
                    engine.active.ended(this, lease);
                    // An onLoss action may be recording the stop, and needs the beans that shutdown is about to
                    // destroy.
                    var unused = lease.told().thenRun(engine.active::leave);
                });
    }
}
