package dev.singleinstance.internal.job;

import dev.singleinstance.JobRunEvent.Outcome;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A tick that runs in shards. It stays in the job's record until all shards have finished, and each shard's record has
 * a copy. Until then it is not among the job's runs: a run in progress there must have a holder of the job's lock, or
 * it would look abandoned.
 *
 * @param run the entry that the firing made when it claimed the tick
 * @param pending in the job's record, that the next tick must wait; in a shard's, that its first attempt is yet to
 *     start
 */
public record ShardedTick(RecordedRun run, int count, boolean pending) {

    boolean isSameAs(@Nullable ShardedTick other) {
        return other != null && run.id().equals(other.run.id());
    }

    ShardedTick withPending(boolean value) {
        return new ShardedTick(run, count, value);
    }

    /** Turns the run that the job's record has just started into a claim, for shards to run. */
    static JobRecord claimedIn(JobRecord started, int count) {
        RecordedRun claim = started.runs.get(0);
        List<RecordedRun> earlier = started.runs.stream().skip(1).toList();
        return started.copy(next -> {
            next.shards = new ShardedTick(claim, count, true);
            next.runs = earlier;
        });
    }

    /** Every shard has had its first attempt, so the job's next tick need not wait. */
    JobRecord attemptedIn(JobRecord job, Instant now) {
        return !pending
                ? job
                : job.copy(next -> {
                    next.shards = withPending(false);
                    next.lastEnd = JobRecord.millis(now);
                });
    }

    /**
     * Closes the tick, and adds one run to the job's record that sums up all shards. That run is never retried or
     * rerun, since each shard is repeated by itself.
     */
    JobRecord endedIn(JobRecord job, boolean succeeded, Instant now) {
        RecordedRun ended = run.ended(
                succeeded ? Outcome.SUCCEEDED : Outcome.FAILED, JobRecord.millis(now), Optional.empty(), null);
        List<RecordedRun> runs =
                new ArrayList<>(job.runs.subList(0, Math.min(job.runs.size(), JobRecord.RUNS_KEPT - 1)));
        runs.add(
                (int) runs.stream()
                        .takeWhile(other -> other.isRunning() || other.startedAfter(run))
                        .count(),
                ended);
        return job.copy(next -> {
            next.shards = null;
            next.runs = runs;
            next.lastEnd = ended.end();
            next.lastSuccess = succeeded ? ended.end() : job.lastSuccess;
        });
    }
}
