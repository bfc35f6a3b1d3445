package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.Decision;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One job's index as last seen, and what this instance has taken from it. It belongs to the queue of the {@link WorkerPool}. */
final class DueIndex {
    /** How long one that was taken stays out of the index, unless its record is written first. */
    private static final Duration HIDDEN = Duration.ofSeconds(2);

    /** An instance runs one more shard at once after each of these, so that its peers poll in between and take their share. */
    private static final long SHARD_GAP_NANOS = Duration.ofMillis(300).toNanos();

    private static final long BETWEEN_RESTS_NANOS = Duration.ofSeconds(20).toNanos();

    private record Answer(MemberStore.Due due, @Nullable JobRecord parent) {}

    final Job job;
    private final JobEngine engine;
    private final WorkerPool pool;
    private final RecordAccess records;
    private final Timekeeper time;
    private final Map<String, Worker> running = new HashMap<>();
    private CompletableFuture<?> asking = completedFuture(true);
    private int asked;
    private long askedAt;
    private @Nullable Instant nextDue;
    private @Nullable Long dueSince;
    private long pollAt;
    private long servedAt;
    private long restsUntil;

    /** While the job's {@code maxConcurrent} counts as used up, unless one of its runs here ends. */
    private long fullUntil;

    private boolean paused;
    private boolean hasOpenedTick;
    private @Nullable Decision unattended;
    private long unattendedSince;
    private @Nullable ShardedTick takenOver;

    DueIndex(JobEngine engine, Job job) {
        this.job = job;
        this.engine = engine;
        this.pool = engine.workers;
        this.records = engine.records;
        this.time = records.time;
        pollAt = time.nanoTime();
        servedAt = pollAt;
        restsUntil = pollAt;
        fullUntil = pollAt;
    }

    boolean isIdle() {
        return running.isEmpty();
    }

    /** When it last asked for more than none. */
    long servedAt() {
        return servedAt;
    }

    void openedTick() {
        hasOpenedTick = true;
    }

    /** Takes nothing for two polls, unless it has done so lately. Returns whether it is resting. */
    boolean rest() {
        long now = time.nanoTime();
        restsUntil = now - restsUntil > BETWEEN_RESTS_NANOS ? now + 2 * WorkerPool.POLL.toNanos() : restsUntil;
        return now - restsUntil < 0;
    }

    void pollNow() {
        pollAt = time.nanoTime();
        fullUntil = pollAt;
    }

    void pollIfDue(long nanos) {
        if (!isAsking() && nanos - pollAt >= 0) {
            pollAt = nanos + pool.poll.toNanos();
            if (isServed()) {
                ask(0);
            }
        }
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
        long most =
                job.settings().keyed() ? Integer.MAX_VALUE : hasShards() ? 1 + (nanos - dueSince) / SHARD_GAP_NANOS : 1;
        // One that hangs keeps its worker, but not its permit.
        long hung = records.registry.statusOf(job.id()).hung.size();
        return (int) (limit > 0 ? Math.min(most, limit + hung) : most) - running.size();
    }

    long nanosToNextRound(Instant now, long nanos) {
        long wait = pollAt - nanos;
        if (nextDue != null && nextDue.isAfter(now) && nextDue.isBefore(now.plus(pool.poll))) {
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
                            pollAt = time.nanoTime() + pool.poll.toNanos();
                            if (failure == null) {
                                fullUntil = allowed.join() < limit && fullUntil - readAt <= 0 ? pollAt : fullUntil;
                                answered(kind, answer.due(), answer.parent(), readAt);
                            } else {
                                nextDue = null;
                                pool.turns.failed(job.id(), failure);
                            }
                        },
                        pool.queue);
        var unused = asking.whenComplete((done, failure) -> pool.change(() -> {}));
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
            Worker worker = pool.turns.isHungHere(id)
                    ? new Worker(engine, id)
                    : running.computeIfAbsent(member, same -> new Worker(engine, id));
            worker.take(() -> pool.turns.take(id, text, parent, readAt));
        });
    }
}
