package dev.singleinstance.internal.job;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobRunEvent.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the fleet remembers of a job. Its fields are set only while it is read or on a new
 * copy, so a record never changes once it has been handed out.
 */
public final class JobRecord implements Cloneable {
    static final int RUNS_KEPT = 10;
    private static final int SCHEDULES_KEPT = 4;

    /**
     * A tick that fired while the lock was busy. If the holder turns out to be dead, the tick still has to run. If the
     * holder was alive, the tick overlapped a run and is skipped.
     *
     * @param behind the id of the run that had the lock, or empty if the record showed none
     */
    record WaitingTick(Instant tick, String behind) {}

    /** The text that this record was read from, which a write must still find in place. Null if there was none. */
    @Nullable
    String stored;

    /** Whether {@link RunsHere} has put back a run that the store lost, so that this record must be written. */
    boolean corrected;

    /** The record that this one is a changed copy of, or itself. */
    JobRecord original = this;

    /** For a key or a shard, the record of its job. It is not stored with it. */
    @Nullable
    JobRecord whole;

    long revision;
    /** By trigger: the newest tick that has started. */
    Map<String, Instant> newestTicks = Map.of();
    /** The newest local time that a fixed cron without a zone has started or listed. */
    @Nullable
    LocalDateTime localTime;

    /** By trigger. */
    Map<String, WaitingTick> waitingTicks = Map.of();
    /** When the last scheduled run ended, which a fixed delay counts from. */
    @Nullable
    Instant lastEnd;

    @Nullable
    Instant lastSuccess;

    boolean paused;
    /** The triggers of the instance that last started up or ran the job. */
    @Nullable
    String schedule;
    /** What {@link #schedule} was before, newest first. A tick that is still owed may come from one of these. */
    List<String> earlierSchedules = List.of();

    /** When the schedule last changed, or the job was resumed or force-released. No earlier tick is caught up. */
    @Nullable
    Instant since;
    /** The ticks up to here that never ran have been reported. */
    @Nullable
    Instant missedUpTo;

    @Nullable
    Backlog backlog;

    @Nullable
    ShardedTick shards;

    /** Whether the job has keys. An instance without its method learns from this that it may schedule them. */
    boolean keyed;

    /** Whether it is a key or a shard whose last run to end did not succeed. */
    boolean failing;
    /** The name of the application that last ran the job, or empty. */
    String application = "";
    /** The last {@link RunRequest}s that started a run, newest first. */
    List<String> requests = List.of();

    /** Newest first, at least as far back as the last scheduled run. No rule looks further. */
    List<RecordedRun> runs = List.of();
    /** Where in {@link #stored} the runs before those begin. They stay text, which takes less time and memory. */
    int olderRunsAt;

    /** The header's fields that this release does not know, as they are stored. */
    String unknown = "";

    /** A key or a shard is paused with its job too. */
    public boolean isPaused() {
        return paused || (whole != null && whole.paused);
    }

    public boolean isFailing() {
        return failing;
    }

    public Optional<ShardedTick> shards() {
        return Optional.ofNullable(shards);
    }

    public Optional<Instant> lastSuccess() {
        return Optional.ofNullable(lastSuccess);
    }

    public Optional<String> schedule() {
        return Optional.ofNullable(schedule);
    }

    public Optional<String> application() {
        return Optional.of(application).filter(name -> !name.isEmpty());
    }

    public int backlogSize() {
        return backlog == null ? 0 : backlog.ticks().size();
    }

    public Optional<Instant> nextRetry() {
        return lastScheduled().filter(run -> !run.evicted()).map(RecordedRun::retryAt);
    }

    public List<RecordedRun> allRuns() {
        return RecordCodec.allRuns(this).toList();
    }

    /**
     * How far a trigger has got, which decides whether a firing is due: the newest tick that has started or, for a
     * fixed delay, the end of the last run.
     */
    @Nullable
    Instant progressOf(Trigger trigger) {
        return trigger.kind() == Trigger.Kind.DELAY ? lastEnd : newestTicks.get(trigger.key());
    }

    /** The last success, as the clock showed it in the zone that {@link #localTime} comes from. */
    Optional<LocalDateTime> localTimeOfSuccess() {
        Instant tick = progressOf(Trigger.CRON);
        return tick == null || localTime == null || lastSuccess == null
                ? Optional.empty()
                : Optional.of(localTime.plus(Duration.between(tick, lastSuccess)));
    }

    /** Whether the instant fell in the last pause that is over. Only a keyed job's record can tell. */
    boolean wasPausedAt(Instant instant) {
        return missedUpTo != null && since != null && instant.isAfter(missedUpTo) && !instant.isAfter(since);
    }

    Optional<RecordedRun> newest() {
        return runs.isEmpty() ? Optional.empty() : Optional.of(runs.get(0));
    }

    public Optional<RecordedRun> running() {
        return newest().filter(RecordedRun::isRunning);
    }

    Optional<RecordedRun> lastScheduled() {
        return runs.stream().filter(run -> !run.isDirect()).findFirst();
    }

    /**
     * A trigger's waiting tick, if it still has to run. It does not once it or a newer tick has started, or once the
     * run that blocked it has ended without being cut off.
     */
    Optional<WaitingTick> waiting(String trigger) {
        return Optional.ofNullable(waitingTicks.get(trigger))
                .filter(waiting -> waiting.tick().isAfter(newestTicks.getOrDefault(trigger, Instant.MIN)))
                .filter(waiting -> waiting.behind().isEmpty()
                        || runs.stream()
                                .anyMatch(run ->
                                        run.id().equals(waiting.behind()) && (run.isRunning() || run.wasCutOff())));
    }

    /**
     * Returns the record with a new run of this firing. If the firing has run before, as under Spring Retry, the new
     * run replaces that one.
     */
    JobRecord started(Firing firing, @Nullable LocalDate date, String instance, Instant now) {
        if (whole == null && shards != null && !firing.isDirect()) {
            // A new tick closes the sharded tick before it as failed, which cancels the retries and reruns of its
            // shards.
            return shards.endedIn(this, false, now).started(firing, date, instance, now);
        }
        List<RecordedRun> kept = new ArrayList<>(runs);
        kept.removeIf(run -> run.id().equals(firing.id));
        kept.add(0, RecordedRun.started(firing, date, instance, millis(now)));
        if (kept.size() > RUNS_KEPT) {
            // Direct calls, however many, must not push out a scheduled run that is owed a rerun.
            kept.remove(
                    kept.stream().limit(RUNS_KEPT).allMatch(RecordedRun::isDirect)
                                    && !kept.get(RUNS_KEPT).isDirect()
                            ? RUNS_KEPT - 1
                            : RUNS_KEPT);
        }
        return copy(next -> {
            Work work = firing.work;
            Instant tick = work.tick();
            if (tick != null && !firing.isDirect()) {
                // The newest tick normally only moves forward. The exception is a fresh firing that the rules have let
                // through because the recorded tick came from a wrong clock.
                boolean fresh = work.cause() == Work.Cause.FIRED
                        && runs.stream().noneMatch(run -> run.id().equals(firing.id));
                next.newestTicks = with(
                        newestTicks,
                        work.trigger().key(),
                        fresh ? tick : Instants.later(tick, progressOf(work.trigger())));
                next.backlog = backlog != null && work.trigger().equals(Trigger.CRON) ? backlog.without(tick) : backlog;
            }
            // Waiting ticks that are still owed forget which run blocked them, since that run may soon drop out of the
            // record.
            Map<String, WaitingTick> owed = new TreeMap<>();
            waitingTicks
                    .keySet()
                    .forEach(key ->
                            next.waiting(key).ifPresent(waiting -> owed.put(key, new WaitingTick(waiting.tick(), ""))));
            next.waitingTicks = owed;
            next.runs = kept;
            next.requests = firing.request.notedIn(this, firing.id);
            next.shards = shards != null && work.cause() == Work.Cause.DUE ? shards.withPending(false) : shards;
        });
    }

    /** Ends the newest run. */
    JobRecord ended(RecordedRun run) {
        Instant end = requireNonNull(run.end());
        RecordedRun ended = runs.get(0).evicted() ? run.asEndedByOperator() : run;
        JobRecord next = withNewestEnded(ended, end);
        next.lastSuccess = ended.endedAs(Outcome.SUCCEEDED) ? end : lastSuccess;
        return next;
    }

    /** Ends the newest run for a holder that is gone. */
    JobRecord abandoned(Instant now) {
        RecordedRun run = runs.get(0);
        return withNewestEnded(
                run.ended(run.evicted() ? Outcome.LOST : Outcome.ABANDONED, null, Optional.empty(), null), now);
    }

    /** Marks the newest run as force-released by an operator, so that it is not mistaken for abandoned and rerun. */
    JobRecord evicted(Instant now) {
        return copy(next -> {
            next.runs = withNewest(runs.get(0).asEvicted());
            next.since = millis(now);
        });
    }

    JobRecord paused(boolean pause, Instant now) {
        return pause == paused
                ? this
                : copy(next -> {
                    next.paused = pause;
                    next.since = pause ? since : millis(now);
                    // So that the ticks missed before a pause are not put down to it.
                    next.missedUpTo = pause ? millis(now) : missedUpTo;
                    next.waitingTicks = Map.of();
                });
    }

    /** Returns the record with this instance's schedule. Another JVM's time zone alone is no change. */
    JobRecord scheduled(ActiveTriggers triggers, Instant now) {
        JobRecord next = triggers.description().map(own -> scheduled(own, now)).orElse(this);
        return !next.equals(this) && schedule().filter(triggers::isDescribedBy).isPresent()
                ? next.copy(same -> same.since = since)
                : next;
    }

    JobRecord scheduled(String description, Instant now) {
        return description.equals(schedule)
                ? this
                : copy(next -> {
                    next.earlierSchedules = Stream.concat(schedule().stream(), earlierSchedules.stream())
                            .filter(earlier -> earlier.startsWith("cron ") && !earlier.equals(description))
                            .limit(SCHEDULES_KEPT)
                            .toList();
                    next.schedule = description;
                    next.since = millis(now);
                });
    }

    /**
     * Returns a key's record without its schedule, backlog and pause. It starts no more runs, and is deleted once none
     * is in progress.
     */
    JobRecord unscheduled() {
        return schedule == null && !paused
                ? this
                : copy(next -> {
                    next.schedule = null;
                    next.since = null;
                    next.backlog = null;
                    next.paused = false;
                });
    }

    JobRecord withNewestTick(Instant tick) {
        return copy(next -> next.newestTicks = with(newestTicks, Trigger.CRON.key(), tick));
    }

    JobRecord runBy(String name) {
        return whole != null || name.isEmpty() || name.equals(application)
                ? this
                : copy(next -> next.application = name);
    }

    JobRecord withBacklog(Backlog owed, @Nullable Instant newestTick) {
        return copy(next -> {
            next.backlog = owed;
            next.newestTicks = newestTick == null ? newestTicks : with(newestTicks, Trigger.CRON.key(), newestTick);
        });
    }

    /** Null removes the trigger's waiting tick. */
    JobRecord withWaiting(String trigger, @Nullable WaitingTick waiting) {
        return copy(next -> next.waitingTicks = with(waitingTicks, trigger, waiting));
    }

    /** A copy without the text and the older runs, unless the dashboard may need those. It is not to be written. */
    JobRecord summary() {
        return lastScheduled().filter(run -> run.endedAs(Outcome.SUCCEEDED)).isEmpty()
                ? this
                : copy(next -> {
                    next.stored = null;
                    next.original = next;
                });
    }

    JobRecord copy(Consumer<JobRecord> change) {
        try {
            JobRecord next = (JobRecord) clone();
            change.accept(next);
            return next;
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    private JobRecord withNewestEnded(RecordedRun run, Instant now) {
        return copy(next -> {
            next.runs = withNewest(run);
            next.failing = whole != null && !run.endedAs(Outcome.SUCCEEDED);
            next.lastEnd = run.isDirect() ? lastEnd : millis(now);
        });
    }

    private List<RecordedRun> withNewest(RecordedRun run) {
        List<RecordedRun> changed = new ArrayList<>(runs);
        changed.set(0, run);
        return changed;
    }

    static <V> Map<String, V> with(Map<String, V> map, String key, @Nullable V value) {
        Map<String, V> changed = new TreeMap<>(map);
        changed.compute(key, (same, old) -> value);
        return changed;
    }

    static Instant millis(Instant instant) {
        return instant.truncatedTo(ChronoUnit.MILLIS);
    }
}
