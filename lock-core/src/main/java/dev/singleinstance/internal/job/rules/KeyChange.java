package dev.singleinstance.internal.job.rules;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A call that gives a key a schedule, or takes it away.
 *
 * @param schedule as {@code JobSchedule} describes it, or null to unschedule
 * @param ownRun the id of the key's own scheduled run, if that is the caller
 */
public record KeyChange(
        JobId key,
        @Nullable String schedule,
        boolean onlyIfAbsent,
        @Nullable String ownRun) {

    public KeyChange(JobId key, @Nullable String schedule) {
        this(key, schedule, false, null);
    }

    /** Returns the record after the change. */
    public JobRecord applyTo(JobState state) {
        JobRecord record = state.record();
        if (isTooLate(record) || (onlyIfAbsent && record.schedule() != null)) {
            return record;
        }
        if (schedule == null) {
            return markLastRun(record, run -> true).unscheduled();
        }
        if (changesNothing(state, schedule)) {
            return record;
        }
        // A run that an earlier release has started lacks the mark.
        Optional<Instant> once = new KeyRules(state, record).once();
        // A backlog is listed under the schedule that made its ticks.
        JobRecord changed = markLastRun(
                        withBacklog(state),
                        run -> run.is(Mark.ONE_OFF)
                                || once.filter(at -> at.equals(run.tick())).isPresent())
                .scheduled(schedule, state.now());
        return withBacklog(JobState.of(
                key, state.settings(), state.fleet(), state.triggers(), changed, state.parent(), state.now()));
    }

    /** Whether the caller is a run that somebody else's change, or a later attempt, has overruled. */
    private boolean isTooLate(JobRecord record) {
        return ownRun != null
                && record.lastScheduled()
                        .filter(run -> run.id().equals(ownRun) && !run.is(Mark.CALLED_OFF))
                        .isEmpty();
    }

    /** True for the same schedule, and for a one-off that could never run. */
    private static boolean changesNothing(JobState state, String schedule) {
        if (!schedule.startsWith(KeyRules.ONCE)) {
            return schedule.equals(state.record().schedule());
        }
        Instant at = Instant.parse(schedule.substring(KeyRules.ONCE.length()));
        Instant last = state.record().progressOf(Trigger.CRON);
        return new KeyRules(state, state.record())
                        .once()
                        .filter(own -> isSameMillisecond(own, at))
                        .isPresent()
                || (last != null && (at.isBefore(last) || isSameMillisecond(last, at)));
    }

    /** Not by cutting digits off, since a database column may have rounded the instant up. */
    private static boolean isSameMillisecond(Instant one, Instant other) {
        return Duration.between(one, other).abs().compareTo(Duration.ofMillis(1)) < 0;
    }

    private JobRecord markLastRun(JobRecord record, Predicate<RecordedRun> applies) {
        return record.lastScheduled()
                .filter(run -> !run.endedAs(Outcome.SUCCEEDED) && applies.test(run))
                .map(run -> record.marked(run, Set.of(ownRun == null ? Mark.CALLED_OFF : Mark.SNOOZED)))
                .orElse(record);
    }

    private static JobRecord withBacklog(JobState key) {
        return key.settings().keepsBacklog() ? IndexRules.of(key).upToDate() : key.record();
    }
}
