package dev.singleinstance.internal.job.record;

import static dev.singleinstance.internal.job.schedule.Instants.isAfter;
import static dev.singleinstance.internal.job.schedule.Instants.millis;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the fleet remembers of a job, a key or a shard. It holds only what is stored.
 *
 * @param revision makes each write differ, so that no late one can match again
 * @param created when a job's record was first checked, which tells it from one that has taken its place
 * @param newestTicks by trigger, the newest tick that has started
 * @param localTime the newest local time that a fixed cron without a zone has started or listed
 * @param waitingTicks by trigger
 * @param lastEnd when the last scheduled run ended, which a fixed delay counts from
 * @param schedule a key's schedule, or the triggers of the instance that last started up or ran the job
 * @param earlierSchedules what that was before, newest first. A tick that is still owed may come from one of these
 * @param since when the schedule last changed, or the job was resumed or force-released. No earlier tick is caught up
 * @param missedUpTo the ticks up to here that never ran have been reported
 * @param keyed whether the job has keys. An instance without its method learns from this that it may schedule them
 * @param failing whether it is a key or a shard whose last run to end did not succeed
 * @param application the name of the application that the job belongs to, or empty
 * @param requests the last {@link RunRequest}s that started a run, newest first
 * @param runs newest first
 * @param unknown the header's fields that this release does not know, as they are stored
 */
public record JobRecord(
        long revision,
        @Nullable Instant created,
        Map<String, Instant> newestTicks,
        @Nullable LocalDateTime localTime,
        Map<String, WaitingTick> waitingTicks,
        @Nullable Instant lastEnd,
        @Nullable Instant lastSuccess,
        boolean paused,
        @Nullable String schedule,
        List<String> earlierSchedules,
        @Nullable Instant since,
        @Nullable Instant missedUpTo,
        @Nullable Backlog backlog,
        @Nullable ShardedTick shards,
        boolean keyed,
        boolean failing,
        String application,
        List<String> requests,
        List<RecordedRun> runs,
        String unknown) {

    public static final JobRecord EMPTY = new RecordDraft().finish();
    public static final int RUNS_KEPT = 10;

    /** The runs of a key whose last ones were all on schedule and succeeded. */
    public static final int SUCCESSES_KEPT = 3;

    private static final int SCHEDULES_KEPT = 4;

    /**
     * A tick that fired while the lock was busy. If the holder turns out to be dead, the tick still has to run. If the
     * holder was alive, the tick overlapped a run and is skipped.
     *
     * @param behind the id of the run that had the lock, or empty if the record showed none
     */
    public record WaitingTick(Instant tick, String behind) {}

    public JobRecord with(Consumer<RecordDraft> change) {
        RecordDraft draft = new RecordDraft(this);
        change.accept(draft);
        return draft.finish();
    }

    /**
     * How far a trigger has got, which decides whether a firing is due: the newest tick that has started or, for a
     * fixed delay, the end of the last run.
     */
    public @Nullable Instant progressOf(Trigger trigger) {
        return trigger.kind() == Trigger.Kind.DELAY ? lastEnd : newestTicks.get(trigger.key());
    }

    public Optional<RecordedRun> newest() {
        return runs.stream().findFirst();
    }

    public Optional<RecordedRun> running() {
        return newest().filter(RecordedRun::isRunning);
    }

    public Optional<RecordedRun> lastScheduled() {
        return runs.stream().filter(run -> !run.isDirect()).findFirst();
    }

    public Optional<Instant> nextRetry() {
        return lastScheduled().filter(run -> !run.evicted()).map(RecordedRun::retryAt);
    }

    public int backlogSize() {
        return backlog == null ? 0 : backlog.ticks().size();
    }

    /** Whether the instant fell in the last pause that is over. Only a keyed job's record can tell. */
    public boolean wasPausedAt(Instant instant) {
        return missedUpTo != null && since != null && instant.isAfter(missedUpTo) && !instant.isAfter(since);
    }

    /**
     * A trigger's waiting tick, if it still has to run. It does not once it or a newer tick has started, or once the
     * run that blocked it has ended without being cut off.
     */
    public Optional<WaitingTick> waiting(String trigger) {
        return Optional.ofNullable(waitingTicks.get(trigger))
                .filter(waiting -> isAfter(waiting.tick(), newestTicks.get(trigger)))
                .filter(waiting -> waiting.behind().isEmpty()
                        || runs.stream()
                                .anyMatch(run ->
                                        run.id().equals(waiting.behind()) && (run.isRunning() || run.wasCutOff())));
    }

    /** Ends the newest run. */
    public JobRecord ended(RecordedRun run, Instant now) {
        RecordedRun ended = run.joinedWith(runs.get(0));
        return withNewest(ended).with(next -> {
            next.lastEnd = run.isDirect() ? lastEnd : millis(now);
            next.lastSuccess = ended.endedAs(Outcome.SUCCEEDED) ? ended.end() : lastSuccess;
        });
    }

    /** Ends the newest run for a holder that is gone. */
    public JobRecord abandoned(Instant now) {
        return ended(runs.get(0).ended(Outcome.ABANDONED, null, Optional.empty(), null), now);
    }

    /** Marks the newest run as force-released by an operator, so that it is not mistaken for abandoned and rerun. */
    public JobRecord evicted(Instant now) {
        return withNewest(runs.get(0).with(Set.of(Mark.EVICTED))).with(next -> next.since = millis(now));
    }

    public JobRecord paused(boolean pause, Instant now) {
        return pause == paused
                ? this
                : with(next -> {
                    next.paused = pause;
                    next.since = pause ? since : millis(now);
                    // So that the ticks missed before a pause are not put down to it.
                    next.missedUpTo = pause ? millis(now) : missedUpTo;
                    next.waitingTicks = Map.of();
                });
    }

    /** Returns the record with this instance's schedule. Another JVM's time zone alone is no change. */
    public JobRecord scheduled(ActiveTriggers triggers, Instant now) {
        JobRecord next = triggers.description().map(own -> scheduled(own, now)).orElse(this);
        return schedule != null && triggers.isDescribedBy(schedule) ? next.with(same -> same.since = since) : next;
    }

    public JobRecord scheduled(String description, Instant now) {
        return description.equals(schedule)
                ? this
                : with(next -> {
                    next.earlierSchedules = knownSchedules()
                            .filter(earlier -> earlier.startsWith("cron ") && !earlier.equals(description))
                            .limit(SCHEDULES_KEPT)
                            .toList();
                    next.schedule = description;
                    next.since = millis(now);
                });
    }

    /** The schedule and those before it. */
    public Stream<String> knownSchedules() {
        return Stream.concat(Stream.ofNullable(schedule), earlierSchedules.stream());
    }

    /**
     * Returns a key's record without its schedule, backlog and pause. It starts no more runs, and is deleted once none
     * is in progress.
     */
    public JobRecord unscheduled() {
        return with(next -> {
            next.schedule = null;
            next.since = null;
            next.backlog = null;
            next.paused = false;
            // A later schedule starts afresh.
            next.newestTicks = Map.of();
            next.missedUpTo = null;
            next.runs = running().stream().toList();
        });
    }

    /** Adds the marks to that run, if the record has it. */
    public JobRecord marked(RecordedRun run, Set<Mark> marks) {
        return changed(run, stored -> stored.with(marks));
    }

    /** Changes that run, if the record has it. */
    public JobRecord changed(RecordedRun run, UnaryOperator<RecordedRun> change) {
        return with(next -> next.runs = runs.stream()
                .map(other -> other.isSameAs(run) ? change.apply(other) : other)
                .toList());
    }

    private JobRecord withNewest(RecordedRun run) {
        return with(next -> {
            next.runs = new ArrayList<>(runs);
            next.runs.set(0, run);
        });
    }
}
