package dev.singleinstance.internal.job.rules;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.Decision.Nothing;
import dev.singleinstance.internal.job.rules.Decision.ProbeLock;
import dev.singleinstance.internal.job.rules.Decision.ReadShards;
import dev.singleinstance.internal.job.rules.Decision.ShardsUnattended;
import dev.singleinstance.internal.job.rules.Decision.Write;
import dev.singleinstance.internal.job.rules.Decision.WriteShards;
import dev.singleinstance.internal.job.rules.Situation.Lock;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The rules on shards. One owes the tick that it was given, for as long as that tick is open in the job's record. */
record ShardRules(JobState state) implements IndexRules {

    private static final int TROUBLED_SHARDS_NOTED = 10;

    /** A shard whose tick has been overtaken has no trigger, and so no retry either. */
    static ActiveTriggers triggersOf(JobRecord shard, JobRecord job) {
        ShardedTick tick = shard.shards();
        return new ActiveTriggers(
                tick != null && tick.isSameAs(job.shards())
                        ? List.of(new ActiveTrigger(
                                Trigger.ofKey(tick.run().trigger()), "shard", after -> Optional.empty()))
                        : List.of());
    }

    /** Follows a job's open tick: gives it to the shards that lack it, and tells the job's record how far they have got. */
    static Decision onReview(JobState job, List<JobState> shards, Lock lock) {
        ShardedTick tick = job.record().shards();
        if (tick == null || shards.isEmpty()) {
            return tick == null ? new Nothing() : new ReadShards();
        }
        Map<Integer, JobRecord> given = new TreeMap<>();
        shards.stream()
                .filter(shard -> !has(shard.record(), tick))
                .forEach(shard -> given.put(
                        shard.id().shard(), shard.record().with(next -> next.shards = tick.withPending(true))));
        if (!given.isEmpty()) {
            return new WriteShards(given);
        }
        JobRecord summed = summedUp(job, tick, shards);
        if (!summed.equals(job.record())) {
            return new Write(summed);
        }
        if (job.settings().shards() > 1
                || job.isPaused()
                || job.triggers().all().isEmpty()
                || shards.stream().noneMatch(shard -> new ShardRules(shard).isDue())) {
            return new Nothing();
        }
        return switch (lock) {
            case UNKNOWN -> new ProbeLock();
            case FREE ->
                new ShardsUnattended(shards.stream()
                        .mapToLong(shard -> shard.record().revision())
                        .sum());
            case BUSY, RUNNING_HERE, TAKEN -> new Nothing();
        };
    }

    @Override
    public Optional<PlannedRun> tick() {
        ShardedTick tick = state.record().shards();
        return tick == null || !tick.pending()
                ? Optional.empty()
                : state.triggers().all().stream()
                        .findAny()
                        .map(active ->
                                new PlannedRun(active.trigger(), tick.run().tick(), PlannedRun.Cause.DUE));
    }

    /** The epoch, so that the shard is due by every instance's clock. Otherwise the fastest clock would take all shards. */
    @Override
    public Optional<Instant> nextTick() {
        return tick().map(planned -> Instant.EPOCH);
    }

    /**
     * Whether the shard has been given this tick. An opening that replicas did not confirm is undone, and the same firing
     * may open the tick again with a later start. A shard that is still pending from the first time has left the index by
     * then, so it must be given the tick anew.
     */
    private static boolean has(JobRecord shard, ShardedTick tick) {
        ShardedTick own = shard.shards();
        return own != null && tick.isSameAs(own) && (!own.pending() || own.run().isSameAs(tick.run()));
    }

    private static JobRecord summedUp(JobState job, ShardedTick tick, List<JobState> shards) {
        boolean atWork = shards.stream()
                .anyMatch(shard -> requireNonNull(shard.record().shards()).pending()
                        || shard.record().running().isPresent()
                        || shard.owed().handOver().isPresent());
        boolean repeats =
                shards.stream().anyMatch(shard -> shard.owed().repeat().isPresent());
        if (atWork || (repeats && job.settings().keepsBacklog())) {
            return job.record();
        }
        boolean succeeded = shards.stream()
                .allMatch(shard -> shard.record()
                        .newest()
                        .filter(run -> run.endedAs(Outcome.SUCCEEDED))
                        .isPresent());
        ShardedTick noted = tick.withTroubled(shards.stream()
                .filter(ShardRules::hadTrouble)
                .limit(TROUBLED_SHARDS_NOTED)
                .map(shard -> shard.id().member())
                .collect(joining(",")));
        return repeats
                ? noted.attemptedIn(job.record(), job.now())
                : noted.closedIn(job.record(), succeeded, job.now());
    }

    /** A hand-over is no trouble. */
    private static boolean hadTrouble(JobState shard) {
        return shard.record()
                .newest()
                .filter(run -> !run.endedAs(Outcome.SUCCEEDED)
                        || run.rerun() + run.earlier().retries() > 0)
                .isPresent();
    }
}
