package dev.singleinstance.internal.job.record;

import static dev.singleinstance.internal.job.schedule.Instants.millis;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LossReason;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A tick that runs in shards. It is <i>open</i> in the job's record until all shards have finished, and each shard's
 * record has a copy. Until then it is not among the job's runs: a run in progress there must have a holder of the job's
 * lock, or it would look abandoned.
 *
 * @param run the entry that the firing made when it opened the tick
 * @param pending in the job's record, that the next tick must wait; in a shard's, that its first attempt is yet to
 *     start
 */
public record ShardedTick(RecordedRun run, int count, boolean pending) {

    public boolean isSameAs(@Nullable ShardedTick other) {
        return other != null && run.id().equals(other.run.id());
    }

    public ShardedTick withPending(boolean value) {
        return new ShardedTick(run, count, value);
    }

    /** Notes the shards that did not succeed at their first attempt */
    public ShardedTick withTroubled(String shards) {
        return new ShardedTick(run.noted(Map.of(RecordedRun.Note.TROUBLED_SHARDS, shards)), count, pending);
    }

    /** Closing the tick calls off the shards that have not started, and all repeats. */
    public JobRecord stoppedIn(JobRecord job, String who, Instant now) {
        return closedIn(
                job,
                run.ended(Outcome.LOST, millis(now), Optional.of(LossReason.REVOKED), null)
                        .stoppedBy(who));
    }

    /** Leaves the run that the job's record has just started to so many shards. */
    public static JobRecord openedIn(JobRecord started, int count) {
        return started.with(next -> {
            next.shards = new ShardedTick(started.runs().get(0), count, true);
            next.runs = started.runs().subList(1, started.runs().size());
        });
    }

    /** Every shard has had its first attempt, so the job's next tick need not wait. */
    public JobRecord attemptedIn(JobRecord job, Instant now) {
        return !pending
                ? job
                : job.with(next -> {
                    next.shards = withPending(false);
                    next.lastEnd = millis(now);
                });
    }

    /** Closes the tick with a run that sums up all shards. That is not repeated, since each shard is by itself. */
    public JobRecord closedIn(JobRecord job, boolean succeeded, Instant now) {
        return closedIn(
                job, run.ended(succeeded ? Outcome.SUCCEEDED : Outcome.FAILED, millis(now), Optional.empty(), null));
    }

    public JobRecord closedIn(JobRecord job, RecordedRun ended) {
        List<RecordedRun> runs =
                new ArrayList<>(job.runs().subList(0, Math.min(job.runs().size(), JobRecord.RUNS_KEPT - 1)));
        runs.add(
                (int) runs.stream()
                        .takeWhile(other -> other.isRunning() || other.startedAfter(run))
                        .count(),
                ended);
        return job.with(next -> {
            next.shards = null;
            next.runs = runs;
            next.lastEnd = ended.end();
            next.lastSuccess = ended.endedAs(Outcome.SUCCEEDED) ? ended.end() : job.lastSuccess();
        });
    }
}
