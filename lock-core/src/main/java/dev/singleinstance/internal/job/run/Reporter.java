package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.Backlog;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.record.RecordedRun.Note;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.rules.MissedTickRules;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells the log and the listeners what became of firings. Other jobs need its callers' threads, so it logs in the background. */
final class Reporter {
    private static final Log log = LogFactory.getLog(Reporter.class);

    /** After an outage or a pause, each of any number of keys has missed ticks. The meters and the history count them all. */
    private static final int LINES_ON_KEYS_PER_MINUTE = 20;

    final String instance;
    private final List<JobListener> listeners;
    private final Timekeeper time;
    private final TaskQueue gaps;
    private long minute;
    private int linesOnKeys;
    private final Set<List<String>> warnedOf = ConcurrentHashMap.newKeySet();

    Reporter(String instance, List<JobListener> listeners, Timekeeper time) {
        this.instance = instance;
        this.listeners = listeners;
        this.time = time;
        this.gaps = new TaskQueue(time::offload, 10_000, "reports of missed ticks");
    }

    /** Warns once per job of a cron that fires late. */
    void fired(JobId id, Firing firing, Instant now) {
        PlannedRun planned = firing.planned;
        if (planned.isCron() && !planned.isOwed() && !firing.verdict().isDone()) {
            long late = Duration.between(firing.tick().orElseThrow(), now).toMillis();
            if (late >= 1000 && warnedOf.add(List.of(id.name()))) {
                time.log(
                        () -> log.warn(
                                "Job " + quote(id.name()) + " fired " + late + " ms late. If other tasks held"
                                        + " the scheduler's threads, raise spring.task.scheduling.pool.size, which is 1 by default."
                                        + " A long run of this job, or a frozen process, also makes it late. This is logged once per job."));
            }
        }
    }

    void hung(JobId id, RecordedRun run) {
        time.log(() -> log.error(describe(id, run) + ", has lost its lock, but its method has not returned."
                + " It keeps its thread, and a key or a shard does not start on this instance until it does."));
    }

    /** Reports what a write of this instance has brought about, which no other instance can know. */
    void changed(JobState before, JobState now, Instant upSince) {
        JobId id = before.id();
        JobRecord after = now.record();
        missed(id, new MissedTickRules(before, after), upSince);
        before.record()
                .running()
                .flatMap(run -> after.runs().stream().filter(run::isSameAs).findAny())
                .ifPresent(run -> abandoned(id, run, now.owed().willRepeat(run)));
        ShardedTick open = before.record().shards();
        if (id.isJob() && open != null && !open.isSameAs(after.shards())) {
            after.runs().stream()
                    .filter(open.run()::isSameAs)
                    .forEach(run -> listeners.forEach(listener -> listener.recorded(id, run, null, "")));
        }
    }

    void started(JobId id, Firing firing) {
        firing.settle(Optional.empty());
        if (firing.planned.trigger().equals(Trigger.CRON)
                && firing.planned.repeats() == null
                && firing.failure == null) {
            Duration lateness = Duration.between(firing.tick().orElseThrow(), time.now());
            listeners.forEach(listener -> listener.started(id.job(), lateness.isNegative() ? Duration.ZERO : lateness));
        }
    }

    /** Counts a tick's first skip on this instance, and not those of its later tries. */
    void skipped(JobId id, Firing firing, Outcome reason, @Nullable Throwable failure) {
        if (!firing.settle(Optional.of(reason)) || firing.planned.cause() == PlannedRun.Cause.WAITING_TICK) {
            return;
        }
        if (firing.member().isPresent() && reason != Outcome.STORE_FAILURE) {
            // No event for this skip of a key or a shard: no trigger fired, and the index offers it again if it is
            // still due.
            firing.result.complete(eventOf(id, firing, reason, null, failure));
            return;
        }
        if (log.isDebugEnabled()) {
            time.log(() -> log.debug("Job " + quote(id.name())
                    + firing.tick().map(tick -> " at " + tick).orElse("") + ": " + reason));
        }
        publish(id, firing, eventOf(id, firing, reason, null, failure), false, false);
    }

    void finished(JobId id, Firing firing, RecordedRun run, JobRunEvent event, String traceId, boolean willRunAgain) {
        // The exception itself goes to the caller or to the scheduler's error handler.
        boolean stopped = run.is(Mark.STOPPED) && event.outcome() == Outcome.LOST;
        boolean troubled =
                event.outcome() != Outcome.SUCCEEDED && !(firing.isDirect() && event.outcome() == Outcome.FAILED);
        if (stopped) {
            time.log(() -> log.info(describe(id, run) + ", was stopped by " + quote(run.note(Note.STOPPED_BY))));
        } else if (troubled || log.isDebugEnabled()) {
            String line = describe(id, run) + (traceId.isEmpty() ? "" : ", trace " + quote(traceId)) + ": "
                    + run.outcome()
                    + (run.loss().isEmpty() ? "" : " (" + run.loss() + ")")
                    + event.failure()
                            .map(failure -> " with " + failure.getClass().getName())
                            .orElse("")
                    + (run.retryAt() == null ? "" : ". It will be retried at " + run.retryAt());
            time.log(troubled ? () -> log.warn(line) : () -> log.debug(line));
        }
        // A history of all successes of keys would multiply the size of the store. But one that may have made up for a
        // failure must be known for as long as that failure is.
        if (id.key().isEmpty()
                || event.outcome() != Outcome.SUCCEEDED
                || run.attempt() > 1
                || (run.isDirect() && run.tick() != null)) {
            listeners.forEach(
                    listener -> listener.recorded(id, run, event.failure().orElse(null), traceId));
        }
        publish(id, firing, event, willRunAgain, stopped);
    }

    JobRunEvent eventOf(
            JobId id, Firing firing, Outcome outcome, @Nullable Duration duration, @Nullable Throwable failure) {
        return new JobRunEvent(
                id.job(),
                outcome,
                instance,
                firing.tick(),
                Optional.ofNullable(duration),
                Optional.ofNullable(failure));
    }

    /** Counting a long gap takes time, so that is done in the background. */
    private void missed(JobId id, MissedTickRules change, Instant upSince) {
        if (change.any()) {
            gaps.execute(() -> change.list(upSince).forEach(missed -> {
                String line = "Job " + quote(id.name()) + " missed "
                        + (missed.count() == 1
                                ? "its tick at " + missed.first()
                                : missed.count() + " ticks, from " + missed.first() + " to " + missed.last())
                        + ": " + explain(missed.cause());
                time.log(
                        !id.isJob() && !hasRoomForLineOnKey()
                                ? () -> log.debug(line)
                                : switch (missed.cause()) {
                                    case PAUSED -> () -> log.info(line);
                                    case BACKLOG_FULL -> () -> log.error(line);
                                    default -> () -> log.warn(line);
                                });
                listeners.forEach(listener -> listener.missed(id, missed));
            }));
        }
    }

    void takenOver(JobId id, String application) {
        if (warnedOf.add(List.of(id.name(), application))) {
            time.log(() -> log.warn("Job " + quote(id.name()) + " has been run by application " + quote(application)
                    + ". Unless that is this one under a new name, give each its own lock.key-prefix."));
        }
    }

    void dataLost(JobId id) {
        time.log(() -> log.error("The lock store has lost the record of job " + quote(id.name())
                + ". Its keys' schedules, its pause and the"
                + " work that it owed are gone, and a tick may run again. On Redis, turn on persistence."));
        listeners.forEach(listener -> listener.dataLost(id.job()));
    }

    void keysWithoutAJob(String job) {
        time.log(
                () -> log.warn(
                        "The store has scheduled keys of job " + quote(job)
                                + ", which this instance does not have. Unless other"
                                + " instances keep that job, they will never run. After a rename, schedule them under the new name and unschedule the old."));
    }

    private void abandoned(JobId id, RecordedRun run, boolean willRunAgain) {
        // An evicted holder reports its own loss.
        if (run.endedAs(Outcome.ABANDONED)) {
            boolean handedOver = run.is(Mark.HAND_OVER) && (willRunAgain || run.is(Mark.CALLED_OFF));
            String line = describe(id, run)
                    + (run.is(Mark.SHUTDOWN) ? ", was stopped by the shutdown of " : ", was abandoned by ")
                    + quote(run.instance());
            time.log(
                    handedOver
                            ? () -> log.info(line + ", and handed over")
                            : () -> log.warn(line + (willRunAgain ? "" : ". Its work is left unfinished")));
            JobRunEvent event = new JobRunEvent(
                    id.job(),
                    Outcome.ABANDONED,
                    run.instance(),
                    Optional.ofNullable(run.tick()),
                    Optional.empty(),
                    Optional.empty());
            listeners.forEach(listener -> listener.recorded(id, run, null, ""));
            listeners.forEach(listener -> listener.ended(
                    new RunDetails(event, id.key(), id.shard(), run.attempt(), willRunAgain, handedOver, false)));
        }
    }

    void wrongClock(JobId id, Instant recorded) {
        Instant now = time.now();
        time.log(
                () -> log.error(
                        "The record of job " + quote(id.name()) + " is at " + recorded
                                + " but this instance's clock is at " + now
                                + ", further apart than lock.max-clock-skew: some clock is wrong. The tick is skipped. After three such"
                                + " ticks with no change in the record, this instance runs the job by its own clock, unless it has catchUp = EVERY."));
    }

    void disagreement(JobId id, String own, String other) {
        if (warnedOf.add(List.of(id.name(), other))) {
            time.log(() -> log.warn("Instances disagree on the schedule of job " + quote(id.name())
                    + ", and so make different ticks: this one has " + quote(own) + ", another " + quote(other)
                    + ". Unless a deploy is under way, give them all the same schedule and an explicit zone."));
        }
    }

    void error(String what, JobId id, Throwable failure) {
        time.log(() -> log.error(what + " job " + quote(id.name()), Futures.cause(failure)));
    }

    /** Only the queue of gaps calls this. */
    private boolean hasRoomForLineOnKey() {
        long now = time.now().getEpochSecond() / 60;
        linesOnKeys = now == minute ? linesOnKeys + 1 : 1;
        minute = now;
        return linesOnKeys <= LINES_ON_KEYS_PER_MINUTE;
    }

    private void publish(JobId id, Firing firing, JobRunEvent event, boolean willRunAgain, boolean stopped) {
        RunDetails details =
                new RunDetails(event, id.key(), id.shard(), firing.attempt(), willRunAgain, false, stopped);
        firing.lastReport = details;
        listeners.forEach(listener -> listener.ended(details));
        firing.result.complete(event);
    }

    private static String describe(JobId id, RecordedRun run) {
        return "The run of job " + quote(id.name()) + (run.tick() == null ? "" : " for " + run.tick()) + ", attempt "
                + run.attempt();
    }

    private static String explain(MissedTicks.Cause cause) {
        return switch (cause) {
            case NOBODY_UP -> "no instance seems to have been up";
            case RUN_IN_PROGRESS -> "an earlier run was still going";
            case PAUSED -> "it was paused";
            case TOO_OLD -> "older than catchUpWithin, so dropped from the backlog";
            case BACKLOG_FULL -> "dropped, because a backlog holds only the newest " + Backlog.LIMIT + " ticks";
            case SCHEDULE_CHANGED -> "its schedule was moved to a time that had passed that day";
            case UNKNOWN ->
                "the store may have been down, the scheduler or the workers busy, or the lock held by other code";
        };
    }
}
