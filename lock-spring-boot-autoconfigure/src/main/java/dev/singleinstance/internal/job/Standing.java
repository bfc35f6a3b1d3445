package dev.singleinstance.internal.job;

import dev.singleinstance.JobRunEvent.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** What is wrong with a job, key or shard and what it is owed, as its record showed at one instant. No rule acts on this. */
public final class Standing {
    /** The worst first. */
    public enum Trouble {
        UNREADABLE,
        ABANDONED,
        LOST,
        FAILING,
        OVERDUE
    }

    private static final Duration TIME_TO_START = Duration.ofMinutes(1);

    /** As in the alert JobIsOverdue. */
    private static final Duration TIME_TO_RUN = Duration.ofHours(2);

    private final Job job;
    private final JobRules rules;
    private final JobRecord record;

    Standing(Job job, JobRules rules) {
        this.job = job;
        this.rules = rules;
        this.record = rules.record();
    }

    public Optional<Trouble> trouble(boolean hasFailingKeys) {
        // A sharded tick that stays open after each shard's first attempt is waiting for one to be repeated.
        if (hasFailingKeys || (record.whole == null && record.shards != null && !record.shards.pending())) {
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
        return runOfFailedTick().map(RecordedRun::tick);
    }

    public Optional<Instant> overdueSince() {
        Duration grace = record.running().isPresent() || rules.waitsForShards() ? TIME_TO_RUN : TIME_TO_START;
        return job.due().filter(due -> job.part == null && due.plus(grace).isBefore(rules.now()));
    }

    /** Empty while the job is paused. */
    public Optional<Instant> nextTick() {
        return rules.triggers().nextAfter(rules.now()).filter(tick -> !record.isPaused());
    }

    public boolean isOwedRerun() {
        return rules.owed()
                .repeat()
                .filter(work -> work.cause() == Work.Cause.RERUN)
                .isPresent();
    }

    public Optional<Instant> waitingTick() {
        return record.waitingTicks.keySet().stream()
                .flatMap(trigger -> record.waiting(trigger).stream())
                .map(JobRecord.WaitingTick::tick)
                .min(Comparator.naturalOrder());
    }

    public Optional<Instant> oldestOfBacklog() {
        return Optional.ofNullable(record.backlog)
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
        return RecordCodec.allRuns(record).filter(run -> !run.isRunning());
    }
}
