package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.Lease;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.store.JobId;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A started run: it holds its lock, and the record shows it in progress. The caller calls the method, and then leaves. */
public final class Run {

    private final JobEngine engine;
    private final RecordAccess records;
    private final Job job;
    private final Firing firing;
    private final RunLocks locks;
    private final Snapshot started;
    private final RecordedRun entry;
    private final RunEnding ending;
    private volatile boolean returned;
    private boolean entered;

    private volatile @Nullable StagedCrash crash;
    private final CompletableFuture<Boolean> over = new CompletableFuture<>();
    volatile @Nullable TaskRun task;
    final RunWatch watch;

    Run(JobEngine engine, Firing firing, RunLocks locks, Snapshot started) {
        this.engine = engine;
        this.records = engine.records;
        this.job = records.registry.jobOf(started.id());
        this.firing = firing;
        this.locks = locks;
        this.started = started;
        this.watch = new RunWatch(records, locks.lease(), started);
        this.entry = started.record().runs().get(0);
        this.ending = new RunEnding(engine, this, locks, started);
        ShardedTick tick = started.record().shards();
        if (id().isShard() && tick != null) {
            firing.shard =
                    new Firing.Shard(id().shard(), tick.count(), tick.run().id());
        }
        firing.progress = watch.progress;
        engine.active.began(this);
        records.ownRuns.add(id(), entry);
        engine.planWatch();
        locks.onLapse(this::lost);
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
        return locks.lease();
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
        StagedCrash staged = new StagedCrash(engine, this, locks);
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
        ending.traceId = traceId;
    }

    /**
     * To be called just before the method, by code that is sure to {@link #leave}. Without this the lock soon expires, since an
     * {@code Error} may have lost the run on its way there.
     */
    public synchronized void enter() {
        entered = true;
        if (!returned) {
            locks.keep();
        }
    }

    /**
     * Ends one call of the method. Unless the run is shared by several, that writes the outcome and releases the lock.
     * Completes when both have been tried.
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
        return watch.isShownBy(record) && locks.lease().isKept();
    }

    private void lost(LossReason reason) {

        TaskRun calls = task;
        if (reason == LossReason.MAX_HOLD && calls != null && calls.endAtMaxRuntime()) {
            var unused = end(calls.failure());
        } else if (reason == LossReason.MAX_HOLD) {
            // A hung method may never return, and its run must not pass for abandoned and be started again.
            ending.writeLoss(reason);
        }
        if (reason == LossReason.SHUTDOWN) {
            // Now, since the method may not return before the process ends.
            var unused = markShutDown();
        } else {
            records.time.schedule(JobEngine.TIME_TO_STOP, this::checkIfHung);
        }
    }

    CompletableFuture<?> markShutDown() {
        watch.mark(Mark.SHUTDOWN);
        if (firing.planned.trigger().repeats() && job.settings().rerunsOf(watch.entry()) > 0) {
            watch.mark(Mark.HAND_OVER);
        }
        return writeMarks();
    }

    /** Tries again in the background for as long as the run goes on. */
    private CompletableFuture<?> writeMarks() {
        return watch.writeMarks().handle((written, failure) -> {
            if (failure != null && (lease().isHeld() || (watch.entry().is(Mark.SHUTDOWN) && !returned))) {
                records.time.schedule(RunEnding.RETRY, () -> {
                    var unused = writeMarks();
                });
            }
            return true;
        });
    }

    private synchronized void checkIfHung() {
        if (!entered) {
            leftMethod();
        } else if (!returned) {
            records.registry.statusOf(id()).hung.add(this);
            records.reporter.hung(id(), entry);
        }
    }

    /** Needs no memory, since the method may have used it all. If the rest of the end fails, the lock expires. */
    private synchronized void leftMethod() {
        returned = true;
        records.registry.statusOf(id()).hung.remove(this);
        locks.keepBriefly();
    }

    private CompletableFuture<?> end(@Nullable Throwable failure) {
        leftMethod();
        StagedCrash staged = crash;
        TaskRun calls = task;
        boolean wasDone = calls != null && calls.isDoneUnlessCalledAgain();
        CompletableFuture<Boolean> ended = (staged != null
                        ? staged.end()
                        : ending.finish(
                                wasDone ? Optional.empty() : locks.lease().loss(), failure))
                .thenApply(done -> true);
        // If it is overdue, the thread moves on and the lock expires.
        return records.calls
                .within(records.overdue, ended)
                .exceptionallyCompose(unreported -> ended.isCancelled() ? completedFuture(true) : ended)
                .whenComplete((done, unreported) -> over.complete(true));
    }
}
