package dev.singleinstance.internal.job.rules;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * When a key or a shard is due. No trigger fires for them: their ticks come from their records, and the store's index
 * says when to look. The index ignores a pause of the job, so that resuming need not write every key.
 */
public sealed interface IndexRules permits KeyRules, ShardRules {

    static IndexRules of(JobState state) {
        return state.id().isKey() ? new KeyRules(state, state.record()) : new ShardRules(state);
    }

    JobState state();

    /** The tick whose first attempt is due now. */
    Optional<PlannedRun> tick();

    /** When that attempt is or will be due. */
    Optional<Instant> nextTick();

    /** When an instance should next look at the record. */
    default Optional<Instant> due() {
        JobState state = state();
        if (state.record().running().isPresent()) {
            RecordedRun run = state.record().running().get();
            // If its holder dies, the lock cannot expire sooner than in a ttl. At a shutdown it is free any moment.
            return Optional.ofNullable(run.start())
                    .map(start -> run.is(Mark.SHUTDOWN) ? start : start.plus(state.ttl()));
        }
        if (state.record().paused()) {
            return Optional.empty();
        }
        Optional<Instant> repeat = state.owed().repeatAt();
        return repeat.isPresent() && state.settings().keepsBacklog()
                ? repeat
                : Stream.concat(repeat.stream(), nextTick().stream()).min(Comparator.naturalOrder());
    }

    default boolean isDue() {
        return due().filter(at -> !at.isAfter(state().now())).isPresent();
    }

    /** The record as it should be stored before anything starts, or itself. */
    default JobRecord upToDate() {
        return state().record();
    }

    /** Whether it is a key that has a schedule, and no {@code once} that is over. */
    default boolean isScheduled() {
        return false;
    }

    /** Whether the record has nothing left to remember, and is to be deleted. */
    default boolean isSpent() {
        return false;
    }

    /** False for a key whose schedule this instance cannot read, as in a time zone that its JDK lacks. */
    default boolean isUnderstood() {
        return true;
    }
}
