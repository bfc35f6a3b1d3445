package dev.singleinstance.internal.job;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.Lease;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.lease.HeldLease;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A started run: it holds the job's lock, and the record shows it in progress. */
public final class Run {
    private static final Duration RETRY = Duration.ofMillis(250);

    private final Job job;
    private final Firing firing;
    private final HeldLease lease;
    private final JobRecord started;
    private final JobRunner runner;
    private final JobRunner.FollowUp followUp;
    private final long startedAt;
    private volatile String traceId = "";

    volatile @Nullable TaskRun task;

    Run(Job job, Firing firing, HeldLease lease, JobRecord started, JobRunner runner, JobRunner.FollowUp followUp) {
        this.job = job;
        this.firing = firing;
        this.lease = lease;
        this.started = started;
        this.runner = runner;
        this.followUp = followUp;
        this.startedAt = runner.time.nanoTime();
        ShardedTick tick = started.shards;
        if (job.part != null && tick != null) {
            firing.shard =
                    new Firing.Shard(job.shard(), tick.count(), tick.run().id());
        }
        if (isCronTick()) {
            runner.burst.runStarted();
        }
        job.run.set(this);
        job.runsHere.add(started.runs.get(0));
        lease.onLoss(reason -> {
            TaskRun calls = task;
            if (reason == LossReason.MAX_HOLD && calls != null && calls.endAtMaxRuntime()) {
                var unused = finishAfter(completedFuture(true), calls.failure());
            } else if (reason == LossReason.MAX_HOLD) {
                // A hung method may never return, and its run must not pass for abandoned and be started again.
                var unused = write(ended(Outcome.LOST, Optional.of(reason)), () -> completedFuture(true));
            }
        });
    }

    public Job job() {
        return job;
    }

    public Firing firing() {
        return firing;
    }

    /** Whether the job has a schedule with ticks, here or, going by the record, on another instance. */
    public boolean jobHasTicks() {
        return job.triggers.description().or(started::schedule).stream()
                .flatMap(schedule -> Stream.of(schedule.split("; ", -1)))
                .anyMatch(trigger -> !trigger.startsWith("fixedDelay"));
    }

    /** The local date that the tick's cron named, if the job or key was daily at that tick. */
    public Optional<LocalDate> date() {
        return Optional.ofNullable(started.runs.get(0).date());
    }

    /** When this tick was first started, by hand or not. Empty if the record cannot tell, as for a run by hand. */
    public Optional<Instant> firstStart() {
        ShardedTick shards = job.part == null ? null : started.shards;
        RecordedRun own = shards == null ? started.runs.get(0) : shards.run();
        return Optional.ofNullable(own.isDirect() ? null : own.firstStart())
                .map(first -> started.allRuns().stream()
                        .filter(run -> own.tick() != null && own.tick().equals(run.tick()))
                        .flatMap(run -> Stream.ofNullable(run.start()))
                        .reduce(first, (one, other) -> one.isBefore(other) ? one : other));
    }

    public void traced(String traceId) {
        this.traceId = traceId;
    }

    public Lease lease() {
        return lease;
    }

    /** Writes the outcome, then releases. Throws nothing. */
    public void finish(@Nullable Throwable failure) {
        Futures.await(finishAsync(failure));
    }

    /** Ends one call of the method. That finishes the run, unless the call is only one of its shards or of a task. */
    public CompletableFuture<?> leave(Firing call, @Nullable Throwable failure) {
        TaskRun calls = call.task;
        if (calls != null) {
            return calls.leave(call, failure);
        }
        if (call.within == null) {
            return failure == null && isCronTick() ? finishInBackground() : finishAsync(failure);
        }
        return completedFuture(call.result.complete(runner.reporter.eventOf(
                job, call, failure == null ? Outcome.SUCCEEDED : Outcome.FAILED, null, failure)));
    }

    /** Completes when both steps have been tried, and never fails. */
    public CompletableFuture<?> finishAsync(@Nullable Throwable failure) {
        return finishAfter(completedFuture(true), failure);
    }

    void afterOneTtl(Runnable action) {
        runner.time.schedule(runner.records.rules(job, started).ttl(), () -> runner.time.offload(action));
    }

    /** The run ends now, and its outcome is written when its turn has come. */
    private CompletableFuture<?> finishAfter(CompletableFuture<?> turn, @Nullable Throwable failure) {
        firing.failure = failure;
        TaskRun calls = task;
        Optional<LossReason> loss = calls != null && calls.isDoneUnlessCalledAgain() ? Optional.empty() : lease.loss();
        if (loss.equals(Optional.of(LossReason.SHUTDOWN))) {
            // Write no outcome. Another instance then finds the run abandoned and reports it, which this one may no
            // longer be able to do.
            return release()
                    .thenRun(() -> firing.result.complete(
                            runner.reporter.eventOf(job, firing, Outcome.ABANDONED, null, failure)));
        }
        Outcome outcome = loss.isPresent() ? Outcome.LOST : failure == null ? Outcome.SUCCEEDED : Outcome.FAILED;
        Duration duration = Duration.ofNanos(runner.time.nanoTime() - startedAt);
        RecordedRun ended = ended(outcome, loss);
        job.runsHere.add(ended);
        return turn.thenCompose(come -> write(ended, this::release)).thenAccept(evicted -> {
            RecordedRun last = evicted ? ended.asEndedByOperator() : ended;
            job.runsHere.replace(ended, last);
            JobRunEvent event =
                    runner.reporter.eventOf(job, firing, evicted ? Outcome.LOST : outcome, duration, failure);
            runner.reporter.finished(job, firing, last, event, traceId);
        });
    }

    /** Nobody waits for the result of a cron's tick, and other jobs of that tick may be waiting for its thread. */
    private CompletableFuture<?> finishInBackground() {
        // Shutdown can no longer wait for that thread, and must still wait until the run has been reported.
        runner.active.enter(true);
        CompletableFuture<?> turn =
                runner.burst.isGoingOn() && outcomeCanWait() ? runner.burst.over() : completedFuture(true);
        job.finishing = Futures.catching(() -> finishAfter(turn, null).thenApply(done -> true))
                .handle((done, failure) -> {
                    runner.active.leave();
                    if (failure != null) {
                        runner.reporter.error("Could not report the outcome of", job, failure);
                    }
                    return true;
                });
        return completedFuture(true);
    }

    /**
     * Until its outcome is stored, the run seems to be going. So it cannot wait if a crash could get it rerun, if its
     * {@code maxRuntime} could run out, or if a peer could fire the next tick and skip it.
     */
    private boolean outcomeCanWait() {
        Instant soon = runner.time.now().plus(Burst.LONGEST_WAIT.multipliedBy(3));
        return job.settings.reruns() == 0
                && job.settings.request().maxHold().isEmpty()
                && lease.isHeld()
                && job.triggers.all().size() == 1
                && firing.tick()
                        .flatMap(job.triggers::nextAfter)
                        .filter(soon::isBefore)
                        .isPresent();
    }

    private boolean isCronTick() {
        return job.part == null && firing.work.trigger().equals(Trigger.CRON);
    }

    private RecordedRun ended(Outcome outcome, Optional<LossReason> loss) {
        JobRules rules = runner.rules(job, started, JobRules.Lock.HELD_HERE);
        return started.runs
                .get(0)
                .ended(
                        outcome,
                        JobRecord.millis(rules.now()),
                        loss,
                        outcome == Outcome.FAILED ? rules.owed().retryAt(firing.work) : null);
    }

    boolean isAliveIn(JobRecord record) {
        return isShownBy(record) && lease.isHeld();
    }

    private boolean isShownBy(JobRecord record) {
        return record.running().filter(started.runs.get(0)::isSameAs).isPresent();
    }

    /**
     * Writes the outcome, and tries again until the store answers. The lease is kept meanwhile, since a free lock with
     * no outcome would make the run look abandoned. If the lease is lost first, either this write or a peer's mark of
     * the run as abandoned wins.
     *
     * @return whether the first try found that an operator had force-released the lock
     */
    private CompletableFuture<Boolean> write(RecordedRun ended, Supplier<CompletableFuture<?>> release) {
        CompletableFuture<JobRecord> written =
                runner.records.update(job, started, record -> isShownBy(record) ? record.ended(ended) : record);
        return Futures.afterEither(written, (record, failure) -> {
            boolean again = failure instanceof LockStoreException;
            boolean keepLease = again && lease.isHeld();
            if (again) {
                runner.time.schedule(RETRY, () -> {
                    var unused = write(ended, keepLease ? release : () -> completedFuture(true));
                });
            } else if (failure != null) {
                runner.reporter.error("Could not write the outcome of", job, failure);
            }
            CompletableFuture<?> released = keepLease ? completedFuture(true) : release.get();
            return released.thenApply(done -> {
                if (failure == null
                        && job.part == null
                        && runner.records.rules(job, record).owed().mayBeMore()) {
                    followUp.lookIn(Duration.ZERO, job);
                }
                return failure == null
                        && record.allRuns().stream().anyMatch(run -> run.isSameAs(ended) && run.evicted());
            });
        });
    }

    private CompletableFuture<?> release() {
        return lease.release().thenRun(() -> {
            job.run.compareAndSet(this, null);
            runner.active.released(lease);
            // An onLoss action may be recording the stop, and needs the beans that shutdown is about to destroy.
            var unused = lease.told().thenRun(runner.active::leave);
        });
    }
}
