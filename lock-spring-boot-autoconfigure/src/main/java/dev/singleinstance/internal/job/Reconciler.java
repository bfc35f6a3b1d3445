package dev.singleinstance.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.SerialQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.JobRules.Lock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Checks each job in the background for work that is owed: once per ttl, and sooner while a firing waits. One such
 * check is called a look. One timer serves all jobs, and the reads of those that are due go out together. Everything
 * here runs on one queue, where nothing waits for the store, so a silent node delays only its own jobs.
 */
final class Reconciler implements JobRunner.FollowUp {
    /** Looks that fall due this close together share a round. */
    private static final long ROUND_NANOS = Duration.ofMillis(20).toNanos();

    private static final long NEVER = Long.MAX_VALUE;

    final Shards shards;
    private final Workers workers;
    private final JobRunner runner;
    private final Timekeeper time;
    private final long origin;
    private final SerialQueue queue;
    private final Alarm alarm;
    private final Map<Job, Watch> watches = new LinkedHashMap<>();
    private boolean started;

    Reconciler(JobRunner runner) {
        this.runner = runner;
        this.time = runner.time;
        this.shards = new Shards(runner.records, this);
        this.workers = new Workers(runner, shards);
        this.origin = time.nanoTime();
        this.queue = new SerialQueue(time::offload, Integer.MAX_VALUE, "looks at jobs");
        this.alarm = new Alarm(time, () -> queue.execute(this::round));
    }

    /** Before this, only firings that wait are looked after. */
    void start(Collection<Job> jobs) {
        queue.execute(() -> {
            started = true;
            jobs.forEach(job -> watchOf(job).timerAt = now());
            round();
        });
    }

    @Override
    public void lookIn(Duration pause, Job job) {
        if (job.part != null) {
            // The index brings it back.
            return;
        }
        queue.execute(() -> {
            Watch watch = watchOf(job);
            watch.timerAt = Math.min(watch.timerAt, now() + pause.toNanos());
            watch.plan();
        });
    }

    @Override
    public void await(Job job, Firing firing) {
        queue.execute(() -> {
            Watch watch = watchOf(job);
            // Only the newest firing of each trigger keeps waiting. Two firings of the same tick both stay, since
            // either may have written that tick to the record without getting the reply.
            if (watch.waiting.stream().noneMatch(other -> firing.tick().isPresent() && replaces(other, firing))) {
                watch.waiting.removeIf(other -> replaces(firing, other));
                watch.waiting.add(firing);
                watch.waitingAt = Math.min(
                        watch.waitingAt,
                        now() + JobRules.pauseAfter(waited(firing)).toNanos());
                watch.plan();
            }
        });
    }

    private void round() {
        long now = now();
        List<Job> due = new ArrayList<>();
        for (Watch watch : watches.values()) {
            if (!watch.looking && watch.dueAt() <= now) {
                due.add(watch.job);
            } else if (!watch.looking && watch.dueAt() != NEVER) {
                alarm.ringBy(origin + Math.max(watch.dueAt(), now + ROUND_NANOS));
            }
        }
        Map<Job, CompletableFuture<JobRecord>> reads =
                runner.active.takesTicks() ? runner.records.readAll(due) : Map.of();
        due.forEach(job -> watchOf(job).look(now, reads.get(job)));
    }

    private Watch watchOf(Job job) {
        return watches.computeIfAbsent(job, Watch::new);
    }

    private long now() {
        return time.nanoTime() - origin;
    }

    private Duration waited(Firing firing) {
        return Duration.ofNanos(time.nanoTime() - requireNonNull(firing.wait).sinceNanos());
    }

    private static boolean replaces(Firing newer, Firing older) {
        return newer.work.trigger().equals(older.work.trigger())
                && older.tick()
                        .map(tick -> tick.isBefore(newer.tick().orElseThrow()))
                        .orElse(true);
    }

    /** One job: when its looks are due, and its firings that wait. */
    private final class Watch {
        private final Job job;
        private final List<Firing> waiting = new ArrayList<>(0);
        private long timerAt = NEVER;
        private long waitingAt = NEVER;
        private boolean looking;
        private boolean onTimer;
        private long lookedAt;
        private Optional<String> announced = Optional.empty();

        Watch(Job job) {
            this.job = job;
        }

        long dueAt() {
            return started ? Math.min(timerAt, waitingAt) : waitingAt;
        }

        void plan() {
            if (!looking && dueAt() != NEVER) {
                alarm.ringBy(origin + dueAt());
            }
        }

        /** There is no read during shutdown. */
        void look(long now, @Nullable CompletableFuture<JobRecord> read) {
            JobRules rules = runner.rules(job, new JobRecord(), Lock.UNKNOWN);
            looking = true;
            lookedAt = now;
            onTimer = started && timerAt <= now;
            timerAt = onTimer ? now + rules.timeBetweenLooks().toNanos() : timerAt;
            waitingAt = NEVER;
            if (onTimer) {
                workers.watch(job);
            }
            CompletableFuture<Boolean> done = read != null ? afterFirst(read) : completedFuture(false);
            var unused = done.whenCompleteAsync(
                    (decided, failure) -> {
                        if (failure != null && !(Futures.cause(failure) instanceof LockStoreException)) {
                            runner.reporter.error("Could not look after", job, failure);
                        } else if (failure != null && onTimer) {
                            timerAt = Math.min(timerAt, now() + rules.ttl().toNanos() / 4);
                        }
                        if (failure != null || !decided) {
                            waiting.removeIf(firing -> waited(firing).compareTo(rules.patience()) >= 0);
                            waiting.forEach(firing -> lookAtWaitingIn(JobRules.pauseAfter(waited(firing))));
                        }
                        looking = false;
                        plan();
                    },
                    queue);
        }

        /** Reviews an open sharded tick before anything else, since the instance that should have done so may have died. */
        private CompletableFuture<Boolean> afterFirst(CompletableFuture<JobRecord> read) {
            return read.thenComposeAsync(
                    record -> record.shards == null
                            ? decide(record, Lock.UNKNOWN)
                            : shards.review(job).thenCompose(reviewed -> read(Lock.UNKNOWN)),
                    queue);
        }

        private CompletableFuture<Boolean> read(Lock lock) {
            return runner.records.read(job).thenComposeAsync(record -> decide(record, lock), queue);
        }

        private CompletableFuture<Boolean> decide(JobRecord record, Lock seen) {
            Run own = job.run.get();
            JobRules rules = runner.rules(job, record, own != null && own.isAliveIn(record) ? Lock.HELD_HERE : seen);
            for (Firing firing : List.copyOf(waiting)) {
                Firing.Wait wait = requireNonNull(firing.wait);
                Decision decision = rules.onWaiting(firing, job.satOutBefore(firing, record), wait, waited(firing));
                if (decision instanceof Decision.LookAgainIn later) {
                    firing.wait =
                            new Firing.Wait(wait.since(), wait.sinceNanos(), rules.isWaitingInRecord(firing.work));
                    lookAtWaitingIn(later.pause());
                } else if (decision instanceof Decision.Skip) {
                    waiting.remove(firing);
                } else if (decision instanceof Decision.Start) {
                    if (dispatch(firing)) {
                        waiting.remove(firing);
                    }
                    // The others wait their turn.
                    return completedFuture(false);
                } else {
                    return carryOut(decision, record);
                }
            }
            // A firing may have left its tick to the backlog.
            return onTimer || (started && rules.settings().keepsBacklog()) ? onTimer(rules) : completedFuture(true);
        }

        private CompletableFuture<Boolean> onTimer(JobRules rules) {
            Optional<String> schedule = rules.triggers().description();
            Decision decision = rules.onTimer(schedule.equals(announced));
            if (rules.record().schedule().equals(schedule)) {
                announced = schedule;
            } else if (schedule.isPresent() && schedule.equals(announced)) {
                // We wrote ours when we started, so a live peer has written this one.
                rules.record()
                        .schedule()
                        .filter(rules.triggers()::disagreesWith)
                        .ifPresent(other -> runner.reporter.disagreement(job, schedule.get(), other));
            }
            if (decision instanceof Decision.LookAgainIn later) {
                timerAt = Math.min(timerAt, lookedAt + later.pause().toNanos());
            } else if (decision instanceof Decision.Start start) {
                dispatch(new Firing(start.work()));
            } else {
                return carryOut(decision, rules.record());
            }
            return completedFuture(true);
        }

        private CompletableFuture<Boolean> carryOut(Decision decision, JobRecord record) {
            if (decision instanceof Decision.Write write) {
                return runner.records
                        .write(job, write.record(), false)
                        .thenComposeAsync(
                                written -> written.map(stored -> decide(stored, Lock.UNKNOWN))
                                        .orElseGet(() -> read(Lock.UNKNOWN)),
                                queue);
            }
            if (decision instanceof Decision.MarkAbandoned) {
                return runner.markAbandoned(job, record).thenApply(marked -> {
                    lookIn(Duration.ZERO, job);
                    return false;
                });
            }
            // The decision is CheckLock. A free lock may mean a dead holder, or a run that ended just after our read.
            // Taking the lock to find out could turn a firing away. So we read the record again, and count the lock as
            // free only if the record has not changed.
            return runner.records
                    .calls()
                    .isBusy(job.name())
                    .thenComposeAsync(
                            busy -> busy || record.running().isEmpty()
                                    ? decide(record, busy ? Lock.BUSY : Lock.FREE)
                                    : runner.records
                                            .read(job)
                                            .thenComposeAsync(
                                                    fresh -> decide(
                                                            fresh,
                                                            fresh.revision == record.revision
                                                                    ? Lock.FREE
                                                                    : Lock.UNKNOWN),
                                                    queue),
                            queue);
        }

        private void lookAtWaitingIn(Duration pause) {
            waitingAt = Math.min(waitingAt, now() + pause.toNanos());
        }

        private boolean dispatch(Firing firing) {
            Optional<ActiveTrigger> trigger =
                    job.triggers.find(firing.work.trigger().key());
            trigger.ifPresent(active -> active.dispatcher().accept(firing));
            return trigger.isPresent();
        }
    }
}
