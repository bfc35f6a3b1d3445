package dev.singleinstance.internal.job.rules;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Decides what happens next to a job, a key or a shard. It is a pure function: it knows only its argument. */
public final class Rules {

    /**
     * The first pause of a waiting firing. Also a tolerance: a run that ends this soon after a tick fired does not
     * count as having overlapped that tick.
     */
    public static final Duration MOMENT = Duration.ofMillis(100);

    /** How often an instance that is alone looks for the work of others. */
    public static final Duration RARELY = Duration.ofDays(365);

    static final Duration SECOND = Duration.ofSeconds(1);
    static final Duration HOUR = Duration.ofHours(1);

    private Rules() {}

    public static Decision next(Situation situation) {
        JobState state = situation.state();
        Prompt prompt = situation.prompt();
        if (prompt instanceof Prompt.Call call) {
            return new FiringRules(state, state.record(), call, situation.lock()).onCall();
        }
        if (prompt instanceof Prompt.Waiting waiting) {
            return new FiringRules(state, state.record(), waiting.call(), situation.lock()).onWaiting(waiting);
        }
        if (prompt instanceof Prompt.Check check) {
            CheckRules rules = new CheckRules(state, state.record(), situation.lock());
            return state.id().isJob() ? rules.onJob(check.announced()) : rules.onMember();
        }
        return ShardRules.onReview(state, situation.shards(), situation.lock());
    }

    /** How long a firing waits: the lock of a dead holder is gone by then. */
    public static Duration patience(JobState state) {
        return state.ttl().plus(SECOND);
    }

    public static Duration pauseAfter(Duration waited) {
        return Collections.min(List.of(MOMENT.plus(waited.dividedBy(8)), SECOND));
    }

    /** A retry must start on time even if the instance that failed has died, so peers look that often. */
    public static Duration timeBetweenChecks(JobState state) {
        if (state.fleet().alone()) {
            return RARELY;
        }
        JobSettings settings = state.settings();
        return settings.retries() <= 0
                ? state.ttl()
                : Collections.min(List.of(state.ttl(), Collections.max(List.of(settings.retryDelay(), SECOND))));
    }
}
