package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.JobRules.Lock;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.internal.lease.LeaseManager;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Carries out what the rules decide for a firing: read the record, take the lock, write the tick. It never blocks. */
final class JobRunner {
    /** Looks after the work that a firing or a run leaves behind. */
    interface FollowUp {
        void await(Job job, Firing firing);

        void lookIn(Duration pause, Job job);
    }

    final ActiveRuns active = new ActiveRuns();
    final JobRecords records;
    final Reporter reporter;
    final Timekeeper time;
    final Burst burst;
    private final LeaseManager leases;

    JobRunner(LeaseManager leases, JobRecords records) {
        this.leases = leases;
        this.records = records;
        this.reporter = records.reporter();
        this.time = records.time();
        this.burst = new Burst(records.calls(), time);
    }

    JobRules rules(Job job, JobRecord record, Lock lock) {
        return records.rules(job, record, lock);
    }

    CompletableFuture<Optional<Run>> start(Job job, Firing firing, FollowUp followUp) {
        Run within = firing.within;
        if (within != null) {
            firing.settle(Optional.empty());
            return completedFuture(Optional.of(within));
        }
        return new Start(job, firing, followUp).begin();
    }

    /** Takes the lock to prove that the run has lost its holder, and records that. */
    CompletableFuture<?> markAbandoned(Job job, JobRecord record) {
        // As an active run, so that shutdown waits for the release.
        if (!active.enter(false)) {
            return completedFuture(false);
        }
        return Futures.catching(() -> leases.acquire(job.lockName(), job.settings.request()))
                .thenCompose(granted -> granted.map(lease -> Futures.andFinally(
                                records.write(job, record.abandoned(time.now()), false)
                                        .thenAccept(written -> written.ifPresent(
                                                settled -> reporter.abandoned(job, settled.runs.get(0)))),
                                lease::release))
                        .orElseGet(() -> completedFuture(null)))
                .whenComplete((done, failure) -> active.leave());
    }

    /** Takes a firing from the aspect to its run or its skip. A firing that comes back gets a new one. */
    private final class Start {
        private final Job job;
        private final Firing firing;
        private final FollowUp followUp;
        private final long beganAt = time.nanoTime();
        private Instant firedAt = time.now();
        private long readAt;
        private boolean claimedShards;

        Start(Job job, Firing firing, FollowUp followUp) {
            this.job = job;
            this.firing = firing;
            this.followUp = followUp;
        }

        CompletableFuture<Optional<Run>> begin() {
            if (!active.enter(firing.isDirect())) {
                // A context that starts again resumes its scheduler a moment before us, so this firing waits too.
                return completedFuture(skip(Outcome.SKIPPED_SHUTDOWN, null));
            }
            // The scheduler's thread is not kept waiting for a node that is known to be silent.
            CompletableFuture<Optional<Run>> started = Futures.catching(() ->
                    firing.canStartLater() && records.calls().isSilent(job.name())
                            ? failedFuture(new LockStoreException(
                                    "The store of job " + quote(job.name()) + " has stopped answering", null))
                            : job.finishing.thenCompose(finished -> fromMemory().orElseGet(this::read)));
            return started.exceptionally(this::failed)
                    .thenCompose(this::handOutShards)
                    .whenComplete((run, failure) -> {
                        if (failure != null || run.isEmpty()) {
                            active.leave();
                        }
                    });
        }

        /**
         * Gives a claimed tick to its shards. It runs after the job's lock is released, since each shard locks a range
         * of it. If this fails, the reconciler does it.
         */
        private CompletableFuture<Optional<Run>> handOutShards(Optional<Run> run) {
            return claimedShards
                    ? new Shards(records, followUp).review(job).handle((done, failure) -> {
                        if (failure != null) {
                            followUp.lookIn(JobRules.MOMENT, job);
                        }
                        return run;
                    })
                    : completedFuture(run);
        }

        /**
         * Saves the first read where this instance ran the job's last tick, and so probably has its newest record. If
         * not, writing the tick fails and the record is read then. Nothing is ever skipped on memory alone.
         */
        private Optional<CompletableFuture<Optional<Run>>> fromMemory() {
            if (job.part != null
                    || firing.work.cause() != Work.Cause.FIRED
                    || !firing.work.trigger().equals(Trigger.CRON)
                    || firing.wait != null
                    || firing.failure != null) {
                return Optional.empty();
            }
            return job.lastSeen()
                    .filter(record -> record.stored != null)
                    .filter(record -> record.newest()
                            .filter(run -> run.instance().equals(leases.instance()))
                            .isPresent())
                    .filter(record -> decide(record, Lock.FREE) instanceof Decision.Start)
                    .map(record -> leases.acquire(job.lockName(), job.settings.request())
                            .thenCompose(lease -> lease.isEmpty() ? read(Lock.BUSY) : holding(lease.get(), record)));
        }

        private CompletableFuture<Optional<Run>> read() {
            return read(Lock.UNKNOWN);
        }

        private CompletableFuture<Optional<Run>> read(Lock lock) {
            Firing.Known known = firing.known;
            firing.known = null;
            readAt = known == null ? time.nanoTime() : known.readAt();
            return (known == null ? records.read(job) : completedFuture(known.record())).thenCompose(record -> {
                // The newest run was recorded before this firing, even if a peer's fast clock gave it a later time.
                // Move our firing time up to match.
                record.newest()
                        .map(run -> run.end() != null ? run.end() : run.start())
                        .filter(firedAt::isBefore)
                        .ifPresent(later -> firedAt = later);
                return withoutLock(record, lock);
            });
        }

        private CompletableFuture<Optional<Run>> withoutLock(JobRecord record, Lock lock) {
            Decision decision = decide(record, lock);
            if (decision instanceof Decision.Skip skip) {
                return completedFuture(skip(skip, record));
            }
            if (decision instanceof Decision.LookAgainIn later) {
                return records.calls().pause(later.pause()).thenCompose(waited -> read());
            }
            return leases.acquire(job.lockName(), job.settings.request())
                    .thenCompose(
                            lease -> lease.isEmpty() ? withoutLock(record, Lock.BUSY) : holding(lease.get(), record));
        }

        private CompletableFuture<Optional<Run>> holding(HeldLease lease, JobRecord record) {
            active.holds(lease, firing);
            return Futures.afterEither(
                    Futures.catching(() -> mayBeOutdated(record)
                            ? records.read(job).thenCompose(fresh -> writeTick(lease, fresh))
                            : writeTick(lease, record)),
                    (run, failure) -> failure == null && run.isPresent()
                            ? completedFuture(run)
                            : lease.release().thenCompose(released -> {
                                active.released(lease);
                                return failure == null ? completedFuture(run) : failedFuture(failure);
                            }));
        }

        /**
         * Whether a key or a shard must read again, now that it has its lock. Writing its record does not check the
         * job's record, so a pause during a slow call would go unnoticed. A shard always reads again: a newer tick may
         * have been claimed just before it got the lock, and none can be while it holds it.
         */
        private boolean mayBeOutdated(JobRecord record) {
            return record.whole != null
                    && (record.shards != null || time.nanoTime() - readAt > JobRules.MOMENT.toNanos());
        }

        private CompletableFuture<Optional<Run>> writeTick(HeldLease lease, JobRecord record) {
            requireHeld(lease);
            Instant now = time.now();
            boolean abandoned = decide(record, Lock.FREE) instanceof Decision.MarkAbandoned;
            JobRecord settled = abandoned ? record.abandoned(now) : record;
            Decision.Skip skip = decide(settled, Lock.FREE) instanceof Decision.Skip objection ? objection : null;
            if (skip != null && !abandoned) {
                return completedFuture(skip(skip, record));
            }
            // A tick that first ran without shards is also retried or rerun without them.
            int shards = firing.isDirect() || firing.work.repeats() != null || firing.failure != null
                    ? 1
                    : job.settings.shards();
            // When a sharded tick ends, it is sorted among the runs by its start. So it must not start before the
            // newest of them, even if that came from a fast clock.
            Instant start = shards == 1
                    ? now
                    : Instants.later(
                            now, settled.newest().map(RecordedRun::start).orElse(null));
            JobRecord started = settled.scheduled(job.triggers, now)
                    .runBy(records.fleet().application())
                    .started(
                            firing,
                            records.calendar(job, settled).dateOf(firing.work).orElse(null),
                            leases.instance(),
                            start);
            JobRecord next = skip != null ? settled : shards > 1 ? ShardedTick.claimedIn(started, shards) : started;
            return records.write(job, next, skip == null).thenCompose(written -> {
                if (written.isEmpty()) {
                    return records.read(job).thenCompose(fresh -> writeTick(lease, fresh));
                }
                if (abandoned) {
                    reporter.abandoned(job, settled.runs.get(0));
                }
                if (skip != null) {
                    followUp.lookIn(JobRules.MOMENT, job);
                    return completedFuture(skip(skip, settled));
                }
                if (shards > 1) {
                    return completedFuture(claimed());
                }
                requireHeld(lease);
                if (firing.failure == null && firing.request.isGivenUp(time.now())) {
                    throw new LockStoreException(
                            "The start of job " + quote(job.name()) + " was stored too late for its request", null);
                }
                reporter.started(job, firing, now);
                return completedFuture(
                        Optional.of(new Run(job, firing, lease, written.get(), JobRunner.this, followUp)));
            });
        }

        /** Ends a firing that has claimed a sharded tick. It runs and reports nothing itself: each shard does. */
        private Optional<Run> claimed() {
            claimedShards = true;
            job.hasClaimedShards = true;
            firing.settle(Optional.empty());
            return Optional.empty();
        }

        private Decision decide(JobRecord record, Lock lock) {
            return rules(job, record, lock)
                    .onFiring(firing, job.satOutBefore(firing, record), Duration.ofNanos(time.nanoTime() - beganAt));
        }

        private void requireHeld(HeldLease lease) {
            if (!lease.isHeld()) {
                throw new LockStoreException(
                        "The lease on " + quote(job.name()) + " ended before the run could start", null);
            }
        }

        private Optional<Run> failed(Throwable failure) {
            Throwable cause = Futures.cause(failure);
            if (firing.request.id() != null && firing.failure == null) {
                // If this fails too, the id stays used, which is the safe side.
                var unused = records.update(job, record -> firing.request.withdrawnFrom(record, firing.id));
            }
            skip(Outcome.STORE_FAILURE, cause);
            if (firing.isDirect() || !(cause instanceof LockStoreException)) {
                throw new CompletionException(cause);
            }
            return Optional.empty();
        }

        private Optional<Run> skip(Decision.Skip skip, JobRecord record) {
            if (record.shards != null && record.shards.run().id().equals(firing.id)) {
                // This firing did claim the sharded tick, and only the reply to its write was lost.
                return claimed();
            }
            if (record.corrected) {
                followUp.lookIn(Duration.ZERO, job);
            }
            if (skip.reason() == Outcome.SKIPPED_CLOCK) {
                job.sitOut(firing, record);
                reporter.wrongClock(job, requireNonNull(record.progressOf(firing.work.trigger())));
            }
            return skip(skip.reason(), null);
        }

        private Optional<Run> skip(Outcome reason, @Nullable Throwable failure) {
            reporter.skipped(job, firing, reason, failure);
            if (job.settings.shards() > 1 && !firing.isDirect()) {
                // A peer is probably handing out this tick's shards, and would have a head start until the next poll.
                job.onPartDue.accept(time.now().plus(JobRules.MOMENT.dividedBy(2)));
            }
            if (firing.canStartLater()
                    && (reason == Outcome.SKIPPED_BUSY
                            || reason == Outcome.SKIPPED_SHUTDOWN
                            || failure instanceof LockStoreException)) {
                if (firing.wait == null) {
                    firing.wait = new Firing.Wait(firedAt, time.nanoTime(), false);
                }
                followUp.await(job, firing);
            }
            return Optional.empty();
        }
    }
}
