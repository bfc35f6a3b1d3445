package dev.singleinstance.internal.job.run;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.Decision;
import dev.singleinstance.internal.job.rules.Rules;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when this instance takes due keys and shards from the store's index, and how many: no more than it has free
 * workers for, which spreads them over the fleet with no leader. A job that is running none may always take one, so that
 * no job can hold up another. Its state belongs to one queue, where nothing waits.
 */
final class WorkerPool {

    /** How soon a schedule or a tick that a peer has stored is noticed. */
    private static final Duration POLL = Duration.ofMillis(250);
    /** How long one that was taken stays out of the index, unless its record is written first. */
    private static final Duration HIDDEN = Duration.ofSeconds(2);
    /** An instance runs one more shard at once after each of these, so that its peers poll in between and take their share. */
    private static final long SHARD_GAP_NANOS = Duration.ofMillis(300).toNanos();
    /** Workers that become free this close together share one call to the index. */
    private static final long GATHER_NANOS = Duration.ofMillis(1).toNanos();

    private static final long BETWEEN_RESTS_NANOS = Duration.ofSeconds(20).toNanos();

    private final JobEngine engine;
    private final RecordAccess records;
    private final MemberTurns turns;
    private final Timekeeper time;
    private final Duration poll;
    private final TaskQueue queue;
    private final Alarm alarm;
    private final Map<String, DueIndex> indexes = new LinkedHashMap<>();
    private final Set<String> served = ConcurrentHashMap.newKeySet();

    WorkerPool(JobEngine engine) {
        this.engine = engine;
        this.records = engine.records;
        this.turns = new MemberTurns(engine);
        this.time = records.time;
        this.poll = time.isManual() ? Rules.RARELY : POLL;
        this.queue = new TaskQueue(time.forScheduledWork(Runnable::run), Integer.MAX_VALUE, "looks at keys and shards");
        this.alarm = new Alarm(time, queue, this::round);
    }

    /** Looks at the job's index from now on, if it has keys or shards. */
    void serve(Job job) {
        if (job.settings().keyed() || job.settings().shards() > 1) {
            change(() -> indexOf(job));
        }
    }

    /** An instance that has opened a tick runs its shards, even if its scheduling is off. */
    void takeShardsOf(Job job) {
        change(() -> indexOf(job).hasOpenedTick = true);
    }

    /**
     * For a key or a shard that this instance has taken and cannot run. If its clock is ahead, it would be the first to
     * take it every time. So now and then it offers it again, and takes nothing of that job for two polls.
     */
    void leaveToPeers(Snapshot taken) {
        change(() -> {
            DueIndex index = requireNonNull(indexes.get(taken.id().job()));
            long now = time.nanoTime();
            index.restsUntil =
                    now - index.restsUntil > BETWEEN_RESTS_NANOS ? now + 2 * POLL.toNanos() : index.restsUntil;
            if (now - index.restsUntil < 0) {
                var unused = records.offerAgain(taken);
            }
        });
    }

    /** Something of the job is due at that time, which the next poll would notice too late. */
    void expect(JobId id, Instant at) {
        if (served.contains(id.job()) && at.isBefore(time.now().plus(poll))) {
            change(() -> requireNonNull(indexes.get(id.job())).dueBy(at));
        }
    }

    /**
     * Lets an instance that is set up without shards finish a sharded tick, as after a roll-back. It leaves the tick to
     * others until its shards have been unattended for about two ttls.
     */
    void reviewed(Job job, @Nullable ShardedTick open, Decision decision) {
        if (decision instanceof Decision.ShardsUnattended || served.contains(job.name())) {
            change(() -> indexOf(job).reviewed(open, decision));
        }
    }

    /** After a change here that the next poll would notice too late, such as the end of a pause. */
    void pollNow(JobId job) {
        change(() -> Optional.ofNullable(indexes.get(job.job())).ifPresent(index -> {
            index.pollAt = time.nanoTime();
            index.fullUntil = index.pollAt;
        }));
    }

    void forget() {
        queue.execute(() -> indexes.replaceAll((name, old) -> new DueIndex(old.job)));
    }

    private DueIndex indexOf(Job job) {
        DueIndex index = indexes.computeIfAbsent(job.name(), first -> new DueIndex(job));
        served.add(job.name());
        return index;
    }

    private void change(Runnable change) {
        queue.execute(() -> {
            change.run();
            round();
        });
    }

    private void round() {
        long nanos = time.nanoTime();
        Instant now = time.now();
        int free = records.fleet.workers()
                - indexes.values().stream().mapToInt(DueIndex::workers).sum();
        List<DueIndex> ready = new ArrayList<>();
        for (DueIndex index : indexes.values()) {
            if (!index.isAsking() && index.isServed() && index.room(now, nanos) > 0) {
                ready.add(index);
            }
        }
        // Free workers go first to the job that has the fewest.
        ready.sort(Comparator.comparingInt(DueIndex::workers).thenComparingLong(index -> index.servedAt - nanos));
        for (int i = 0; i < ready.size(); i++) {
            DueIndex index = ready.get(i);
            int share = free > 0
                    ? 1 + (free - 1) / (ready.size() - i)
                    : index.running.isEmpty() ? Math.min(1, records.fleet.workers()) : 0;
            int limit = Math.min(index.room(now, nanos), share);
            if (limit > 0) {
                free -= limit;
                index.ask(limit);
            }
        }
        for (DueIndex index : indexes.values()) {
            if (!index.isAsking() && nanos - index.pollAt >= 0) {
                index.pollAt = nanos + poll.toNanos();
                if (index.isServed()) {
                    index.ask(0);
                }
            }
            alarm.ringBy(nanos + (index.isAsking() ? poll.toNanos() : index.nanosToNextRound(now, nanos)));
        }
    }

    /** One job's index as last seen, and what this instance has taken from it. */
    private final class DueIndex {
        private final Job job;
        private final Map<String, Worker> running = new HashMap<>();
        private CompletableFuture<?> asking = completedFuture(true);
        private int asked;
        private long askedAt;
        private @Nullable Instant nextDue;
        private @Nullable Long dueSince;
        private long pollAt = time.nanoTime();
        private long servedAt = pollAt;
        private long restsUntil = pollAt;

        /** While the job's {@code maxConcurrent} counts as used up, unless one of its runs here ends. */
        private long fullUntil = pollAt;

        private boolean paused;
        private boolean hasOpenedTick;
        private @Nullable Decision unattended;
        private long unattendedSince;
        private @Nullable ShardedTick takenOver;

        DueIndex(Job job) {
            this.job = job;
        }

        boolean isAsking() {
            return !asking.isDone();
        }

        /** Counted anew each time, so that no failure can make this instance lose one. */
        int workers() {
            if (running.values().removeIf(Worker::isFree)) {
                fullUntil = time.nanoTime();
            }
            if (isAsking() && records.isLongOverdue(askedAt)) {
                asking.cancel(false);
            }
            return running.size() + (isAsking() ? asked : 0);
        }

        /** Where scheduling is off, keys still run but shards do not. */
        boolean isServed() {
            return engine.active.takesTicks()
                    && job.isCallable()
                    && !records.ownership.isForeign(job.id())
                    && (job.settings().keyed()
                            || takenOver != null
                            || (hasShards()
                                    && (hasOpenedTick || !job.registrations().isEmpty())));
        }

        /** How many more it would take now. */
        int room(Instant now, long nanos) {
            if (paused || nanos - restsUntil < 0 || nextDue == null || nextDue.isAfter(now)) {
                dueSince = null;
                return 0;
            }
            dueSince = dueSince == null ? nanos : dueSince;
            int limit = job.settings().maxConcurrent();
            if (limit > 0 && nanos - fullUntil < 0) {
                return 0;
            }
            long most = job.settings().keyed()
                    ? Integer.MAX_VALUE
                    : hasShards() ? 1 + (nanos - dueSince) / SHARD_GAP_NANOS : 1;
            // One that hangs keeps its worker, but not its permit.
            long hung = records.registry.statusOf(job.id()).hung.size();
            return (int) (limit > 0 ? Math.min(most, limit + hung) : most) - running.size();
        }

        long nanosToNextRound(Instant now, long nanos) {
            long wait = pollAt - nanos;
            if (nextDue != null && nextDue.isAfter(now) && nextDue.isBefore(now.plus(poll))) {
                return Math.min(wait, Duration.between(now, nextDue).toNanos());
            }
            return dueSince == null || job.settings().keyed()
                    ? wait
                    : Math.min(wait, SHARD_GAP_NANOS - (nanos - dueSince) % SHARD_GAP_NANOS);
        }

        /** With a limit of 0 it holds no worker, so that idle jobs and a silent node keep none from the others. */
        void ask(int limit) {
            Instant now = time.now();
            long readAt = time.nanoTime();
            askedAt = readAt;
            boolean wasPaused = paused;
            nextDue = null;
            asked = limit;
            servedAt = limit > 0 ? askedAt : servedAt;
            JobId.Kind kind = job.settings().keyed() ? JobId.Kind.KEY : JobId.Kind.SHARD;
            CompletableFuture<Integer> allowed = records.offIoThread(engine.limit.roomFor(job, limit));
            asking = allowed.thenCompose(room ->
                            records.offIoThread(records.calls.takeDue(job.name(), kind, now, room, now.plus(HIDDEN))))
                    // Read the job's record after taking them. It then shows any pause or newer tick from before that.
                    .thenCompose(due -> due.records().isEmpty() && !wasPaused
                            ? completedFuture(new Answer(due, null))
                            : records.read(job.id()).thenApply(parent -> new Answer(due, parent.record())))
                    .whenCompleteAsync(
                            (answer, failure) -> {
                                pollAt = time.nanoTime() + poll.toNanos();
                                if (failure == null) {
                                    fullUntil = allowed.join() < limit && fullUntil - readAt <= 0 ? pollAt : fullUntil;
                                    answered(kind, answer.due(), answer.parent(), readAt);
                                } else {
                                    nextDue = null;
                                    turns.failed(job.id(), failure);
                                }
                            },
                            queue);
            var unused = asking.whenComplete((done, failure) -> change(() -> {}));
        }

        void reviewed(@Nullable ShardedTick open, Decision decision) {
            long now = time.nanoTime();
            takenOver = takenOver != null && takenOver.isSameAs(open) ? takenOver : null;
            if (!decision.equals(unattended) || !(decision instanceof Decision.ShardsUnattended)) {
                unattended = decision;
                unattendedSince = now;
            } else if (now - unattendedSince
                    >= records.stateOf(job.id(), JobRecord.EMPTY, null).ttl().toNanos() * 7 / 4) {
                takenOver = open;
            }
        }

        void dueBy(Instant at) {
            nextDue = nextDue == null || at.isBefore(nextDue) ? at : nextDue;
        }

        private boolean hasShards() {
            return job.settings().shards() > 1;
        }

        private void answered(JobId.Kind kind, MemberStore.Due due, @Nullable JobRecord parent, long readAt) {
            due.next().ifPresent(this::dueBy);
            records.registry.statusOf(job.id()).keysDue = due.next().orElse(null);
            if (parent == null) {
                return;
            }
            paused = parent.paused();
            if (takenOver != null && !takenOver.isSameAs(parent.shards())) {
                takenOver = null;
                return;
            }
            due.records().forEach((member, text) -> {
                JobId id = new JobId(job.name(), kind, member);
                // The turn at one that hangs here only leaves it to others.
                Worker worker =
                        turns.isHungHere(id) ? new Worker(id) : running.computeIfAbsent(member, same -> new Worker(id));
                worker.take(() -> turns.take(id, text, parent, readAt));
            });
        }
    }

    /** The turns at one key or shard. While one goes on, perhaps in a method that hangs, no other begins here. */
    private final class Worker {

        private final JobId id;
        private CompletableFuture<?> turn = completedFuture(true);
        private @Nullable Supplier<CompletableFuture<?>> next;
        private long lastSeenAtWork;

        Worker(JobId id) {
            this.id = id;
        }

        void take(Supplier<CompletableFuture<?>> another) {
            next = another;
            goOn();
        }

        boolean isFree() {
            goOn();
            lastSeenAtWork = engine.active.isInMethod(id) ? time.nanoTime() : lastSeenAtWork;
            return turn.isDone() || records.isLongOverdue(lastSeenAtWork);
        }

        private void goOn() {
            Supplier<CompletableFuture<?>> begin = next;
            if (begin != null && turn.isDone()) {
                next = null;
                lastSeenAtWork = time.nanoTime();
                turn = begin.get();
                var unused = turn.whenComplete(
                        (done, failure) -> alarm.ringBy(time.nanoTime() + (time.isManual() ? 0 : GATHER_NANOS)));
            }
        }
    }

    private record Answer(MemberStore.Due due, @Nullable JobRecord parent) {}
}
