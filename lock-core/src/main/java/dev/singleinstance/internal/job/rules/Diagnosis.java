package dev.singleinstance.internal.job.rules;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What is wrong with a job, key or shard and what it is owed, for an operator. No rule acts on this.
 *
 * @param due when a job's first run after its last success should start
 */
public record Diagnosis(JobState state, Optional<Instant> due) {

    /** The worst first. */
    public enum Trouble {
        UNREADABLE,
        /** A run on this instance has lost its lock, and its method has not returned. */
        HUNG,
        ABANDONED,
        LOST,
        FAILING,
        OVERDUE
    }

    private static final Duration TIME_TO_START = Duration.ofMinutes(1);
    /** As in the alert JobIsOverdue. */
    private static final Duration TIME_TO_RUN = Duration.ofHours(2);

    /** Takes the job's own triggers, since those of the state leave out ticks that have started and not succeeded. */
    public static Diagnosis of(JobState state, ActiveTriggers triggers) {
        return new Diagnosis(
                state,
                state.id().isJob()
                        ? new CalendarRules(triggers, state.record(), state.fleet()).dueAfterLastSuccess()
                        : Optional.empty());
    }

    /** As far as the record shows it. */
    public Optional<Trouble> trouble() {
        // A sharded tick that stays open after each shard's first attempt is waiting for one to be repeated.
        if (state.id().isJob() && state.record().shards() != null && !state.waitsForShards()) {
            return Optional.of(Trouble.FAILING);
        }
        return setback()
                .map(run -> run.endedAs(Outcome.ABANDONED)
                        ? Trouble.ABANDONED
                        : run.endedAs(Outcome.LOST) ? Trouble.LOST : Trouble.FAILING)
                .or(() -> overdueSince().map(since -> Trouble.OVERDUE));
    }

    /**
     * The last run to end, if it did not succeed. Otherwise the run of a tick that is still failed: a successful direct
     * call does not make up for that.
     */
    public Optional<RecordedRun> setback() {
        return ended().findFirst()
                .filter(run -> !run.endedAs(Outcome.SUCCEEDED))
                .or(this::runOfFailedTick);
    }

    public Optional<Instant> failedTick() {
        return Optional.ofNullable(state.record().shards())
                .filter(open -> state.id().isJob() && !open.pending())
                .map(ShardedTick::run)
                .or(this::runOfFailedTick)
                .map(RecordedRun::tick);
    }

    /** Empty while the job is paused. */
    public Optional<Instant> nextTick() {
        return state.triggers().nextAfter(state.now()).filter(tick -> !state.isPaused());
    }

    public Optional<Instant> overdueSince() {
        Duration grace = state.record().running().isPresent() || state.waitsForShards() ? TIME_TO_RUN : TIME_TO_START;
        return due.filter(at -> at.plus(grace).isBefore(state.now()));
    }

    /** An instance whose scheduling is off cannot tell whether a retry is still owed, and takes the record's word. */
    public Optional<Instant> nextRetry() {
        return state.record()
                .nextRetry()
                .filter(at -> state.owed().repeat().isPresent()
                        || (state.id().isJob() && state.triggers().all().isEmpty()));
    }

    /**
     * Whether a new tick comes before the retry, and so takes its place.
     *
     * @param owner what has the ticks: this one or, for a shard, its job
     */
    public boolean isRetryOvertaken(JobState owner) {
        Stream<Instant> firings = owner.triggers().all().stream()
                .flatMap(active -> active.trigger().kind() == Trigger.Kind.DELAY
                        ? Stream.ofNullable(owner.record().lastEnd())
                                .map(end -> end.plus(active.trigger().interval()))
                        : active.tickAfter(state.now()).stream());
        return !owner.settings().keepsBacklog()
                && !state.isPaused()
                && nextRetry().filter(at -> firings.anyMatch(at::isAfter)).isPresent();
    }

    public boolean isOwedRerun() {
        return state.owed()
                .repeat()
                .filter(planned -> planned.cause() != PlannedRun.Cause.RETRY)
                .isPresent();
    }

    public Optional<Instant> waitingTick() {
        return state.record().waitingTicks().keySet().stream()
                .flatMap(trigger -> state.record().waiting(trigger).stream())
                .map(JobRecord.WaitingTick::tick)
                .min(Comparator.naturalOrder());
    }

    public Optional<Instant> oldestOfBacklog() {
        return Optional.ofNullable(state.record().backlog())
                .flatMap(backlog -> backlog.ticks().stream().findFirst());
    }

    /** The last scheduled run to end, unless it or an operator's run of its tick has succeeded. */
    private Optional<RecordedRun> runOfFailedTick() {
        return ended().filter(run -> !run.isDirect())
                .findFirst()
                .filter(last -> last.tick() != null
                        && ended().noneMatch(run ->
                                run.endedAs(Outcome.SUCCEEDED) && Objects.equals(run.tick(), last.tick())));
    }

    private Stream<RecordedRun> ended() {
        return state.record().runs().stream().filter(RecordedRun::isVerdict);
    }
}
