package dev.singleinstance.internal.job.rules;

import dev.singleinstance.CatchUp;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** A job's annotation after placeholders and overrides. The request's name is the job's; a zero window is no catch-up. */
public record JobSettings(
        LockRequest request,
        boolean interruptOnLoss,
        int reruns,
        Duration catchUpWithin,
        CatchUp catchUp,
        int retries,
        Duration retryDelay,
        int shards,
        boolean keyed,
        int maxConcurrent) {

    public static final Duration DEFAULT_RETRY_DELAY = Duration.ofSeconds(10);
    public static final int MAX_SHARDS = 1024;

    /** For {@code reruns} and {@code retries}, which then depend on the run. */
    public static final int UNSET = Integer.MIN_VALUE;

    private static final int RERUNS_IF_SAFE = 3;
    private static final int RETRIES_OF_A_ONE_OFF = 10;

    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration CENTURY = Duration.ofDays(36_525);
    private static final int DOUBLINGS = 30;

    /** For a record that this instance has no code for, and so never runs. */
    public static final JobSettings NONE = new JobSettings(LockRequest.exclusive("none"), false, 0, Duration.ZERO);

    /** Without retries, a backlog, shards or keys. */
    public JobSettings(LockRequest request, boolean interruptOnLoss, int reruns, Duration catchUpWithin) {
        this(request, interruptOnLoss, reruns, catchUpWithin, CatchUp.NEWEST, 0, DEFAULT_RETRY_DELAY, 1, false, 0);
    }

    /**
     * A shard locks its own number in the job's lock, so a run of the whole job excludes it. On an instance that is set up
     * without shards it may do the whole job's work, so it locks the numbers of all. Catching up is the job's task.
     */
    JobSettings ofShard(int shard) {
        return new JobSettings(
                shards == 1 ? request.withRange(0, MAX_SHARDS + shard) : request.withRange(shard, shard),
                interruptOnLoss,
                reruns,
                Duration.ZERO,
                CatchUp.NEWEST,
                retries,
                retryDelay,
                1,
                false,
                maxConcurrent);
    }

    /** The shard that holds this range of its job's lock. An earlier release holds from the shard up to the maximum. */
    public static Optional<Integer> shardOf(long from, long to) {
        long shard = to > MAX_SHARDS && from == 0 ? to - MAX_SHARDS : to == from || to == MAX_SHARDS ? from : -1;
        return shard >= 0 && shard < MAX_SHARDS ? Optional.of((int) shard) : Optional.empty();
    }

    public int rerunsOf(RecordedRun run) {
        return reruns != UNSET ? reruns : run.is(Mark.SAFE) ? RERUNS_IF_SAFE : 0;
    }

    int retriesOf(RecordedRun run) {
        return retries != UNSET ? retries : run.is(Mark.ONE_OFF) ? RETRIES_OF_A_ONE_OFF : 0;
    }

    /** How old a tick may be when it is run by hand. The markers of its steps are kept for at least so long. */
    public Duration oldestTickByHand(Duration retention) {
        return Collections.max(List.of(retention, catchUpWithin));
    }

    /** How long a tick waits in all if it needs every retry, or a century if that is less. */
    public Duration allRetryDelays() {
        Duration sum = Duration.ZERO;
        int most = retries != UNSET ? retries : keyed ? RETRIES_OF_A_ONE_OFF : 0;
        int growing = Math.min(most, DOUBLINGS);
        for (int earlier = 0; earlier < growing; earlier++) {
            sum = sum.plus(retryDelayAfter(earlier));
        }
        return Collections.min(
                List.of(CENTURY, sum.plus(retryDelayAfter(growing).multipliedBy(most - growing))));
    }

    /** The delay doubles with each earlier retry, until it reaches an hour. */
    Duration retryDelayAfter(long earlierRetries) {
        return retryDelay.compareTo(HOUR) >= 0
                ? retryDelay
                : Collections.min(List.of(retryDelay.multipliedBy(1L << Math.min(earlierRetries, DOUBLINGS)), HOUR));
    }

    public boolean keepsBacklog() {
        return catchUp == CatchUp.EVERY;
    }
}
