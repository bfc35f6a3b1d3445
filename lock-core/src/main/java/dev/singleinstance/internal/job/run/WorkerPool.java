package dev.singleinstance.internal.job.run;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.Decision;
import dev.singleinstance.internal.job.rules.Rules;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides when this instance takes due keys and shards from the store's index, and how many: no more than it has free
 * workers for, which spreads them over the fleet with no leader. A job that is running none may always take one, so that
 * no job can hold up another. Its state belongs to one queue, where nothing waits.
 */
final class WorkerPool {

    /** How soon a schedule or a tick that a peer has stored is noticed. */
    static final Duration POLL = Duration.ofMillis(250);
    /** Workers that become free this close together share one call to the index. */
    private static final long GATHER_NANOS = Duration.ofMillis(1).toNanos();

    private final JobEngine engine;
    private final RecordAccess records;
    private final Timekeeper time;
    final MemberTurns turns;
    final Duration poll;
    final TaskQueue queue;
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
        change(() -> indexOf(job).openedTick());
    }

    /**
     * For a key or a shard that this instance has taken and cannot run. If its clock is ahead, it would be the first to
     * take it every time. So now and then it offers it again, and takes nothing of that job for two polls.
     */
    void leaveToPeers(Snapshot taken) {
        change(() -> {
            if (requireNonNull(indexes.get(taken.id().job())).rest()) {
                var unused = RecordWrite.offerAgain(records, taken);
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
        change(() -> Optional.ofNullable(indexes.get(job.job())).ifPresent(DueIndex::pollNow));
    }

    void forget() {
        queue.execute(() -> indexes.replaceAll((name, old) -> new DueIndex(engine, old.job)));
    }

    private DueIndex indexOf(Job job) {
        DueIndex index = indexes.computeIfAbsent(job.name(), first -> new DueIndex(engine, job));
        served.add(job.name());
        return index;
    }

    /** A worker has become free. */
    void planRound() {
        alarm.ringBy(time.nanoTime() + (time.isManual() ? 0 : GATHER_NANOS));
    }

    /** Makes the change on the queue, and then hands out the free workers. */
    void change(Runnable change) {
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
        ready.sort(Comparator.comparingInt(DueIndex::workers).thenComparingLong(index -> index.servedAt() - nanos));
        for (int i = 0; i < ready.size(); i++) {
            DueIndex index = ready.get(i);
            int share = free > 0
                    ? 1 + (free - 1) / (ready.size() - i)
                    : index.isIdle() ? Math.min(1, records.fleet.workers()) : 0;
            int limit = Math.min(index.room(now, nanos), share);
            if (limit > 0) {
                free -= limit;
                index.ask(limit);
            }
        }
        for (DueIndex index : indexes.values()) {
            index.pollIfDue(nanos);
            alarm.ringBy(nanos + (index.isAsking() ? poll.toNanos() : index.nanosToNextRound(now, nanos)));
        }
    }
}
