package dev.singleinstance.internal.job.rules;

import static dev.singleinstance.internal.job.schedule.Instants.isAfter;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.JobRecord.WaitingTick;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.rules.Decision.Dispatch;
import dev.singleinstance.internal.job.rules.Decision.LookAgainIn;
import dev.singleinstance.internal.job.rules.Decision.ProbeLock;
import dev.singleinstance.internal.job.rules.Decision.Skip;
import dev.singleinstance.internal.job.rules.Decision.Start;
import dev.singleinstance.internal.job.rules.Decision.TakeLock;
import dev.singleinstance.internal.job.rules.Decision.Write;
import dev.singleinstance.internal.job.rules.Situation.Lock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Whether one firing starts, waits or is skipped. */
record FiringRules(JobState state, JobRecord record, Prompt.Call call, Lock lock) {
    private static final int FIRINGS_TO_SIT_OUT = 3;

    Decision onCall() {
        Optional<RecordedRun> other = record.running().filter(run -> !run.id().equals(call.runId()));
        if (lock == Lock.TAKEN && other.isPresent()) {
            return new Write(record.abandoned(state.now()));
        }
        Optional<Outcome> objection = objection();
        if (objection.isPresent()) {
            return new Skip(objection.get());
        }
        if (isBehindAnEarlierTick()) {
            return new Skip(Outcome.SKIPPED_BUSY);
        }
        if (lock != Lock.BUSY) {
            return lock == Lock.TAKEN ? new Start(StartRules.started(state, call)) : new TakeLock();
        }
        // If the lock is busy but no run is recorded, a peer probably holds it for a few round trips only. A call that
        // cannot be started later, such as a direct one, waits up to a second for that to pass.
        boolean betweenRuns = !state.fleet().alone()
                && other.isEmpty()
                && (state.parent() == null || state.parent().running().isEmpty());
        return !call.canWait() && betweenRuns && call.waited().compareTo(Rules.SECOND) < 0
                ? new LookAgainIn(Duration.ofMillis(20).plus(call.waited().dividedBy(2)))
                : new Skip(Outcome.SKIPPED_BUSY);
    }

    /**
     * The lock's holder may be dead, so a firing waits until the lock has had time to expire. Meanwhile its tick is
     * written to the record, so that any instance can start it.
     */
    Decision onWaiting(Prompt.Waiting wait) {
        PlannedRun planned = call.planned();
        Instant tick = planned.tick();
        if (state.settings().keepsBacklog() && planned.isCron() && !planned.isOwed() && ownRun().isEmpty()) {
            // The backlog takes the tick over.
            JobRecord listed = BacklogRules.updated(state, state.calendar().isTakenElsewhere(planned) ? null : tick);
            return listed.equals(record) ? new Skip(Outcome.SKIPPED_BUSY) : new Write(listed);
        }
        Optional<Outcome> objection = objection();
        // A tick is skipped if it overlaps a live first attempt of an earlier tick. Behind a retry or a rerun it waits
        // instead, so that repeating an old tick never costs a new one.
        Optional<RecordedRun> inTheWay = record.running()
                .filter(run ->
                        !run.id().equals(call.runId()) && run.attempt() == 1 && !isAfter(run.start(), wait.since()));
        boolean inRecord = state.owed().isWaiting(planned);
        if (objection.isPresent()
                || (wait.inRecord() ? !inRecord : aLiveRunWasInTheWay(wait.since()))
                || (lock == Lock.RUNNING_HERE && inTheWay.isPresent())) {
            return new Skip(objection.orElse(Outcome.SKIPPED_BUSY));
        }
        String key = planned.trigger().key();
        if (call.waited().compareTo(Rules.patience(state)) >= 0
                && !(inRecord && !isBehindAnEarlierTick() && (lock == Lock.UNKNOWN || lock == Lock.FREE))) {
            return inRecord && isHeldByApplication()
                    ? new Write(record.with(next -> next.setWaitingTick(key, null)))
                    : new Skip(Outcome.SKIPPED_BUSY);
        }
        boolean blocked = isBehindAnEarlierTick()
                || lock == Lock.BUSY
                || (lock != Lock.FREE && record.running().isPresent());
        if (blocked
                && planned.cause() == PlannedRun.Cause.FIRED
                && isAfter(tick, record.progressOf(planned.trigger()))
                && isAfter(tick, record.waiting(key).map(WaitingTick::tick).orElse(null))) {
            WaitingTick waiting = new WaitingTick(
                    requireNonNull(tick), inTheWay.map(RecordedRun::id).orElse(""));
            return new Write(record.with(next -> next.setWaitingTick(key, waiting)));
        }
        if (isBehindAnEarlierTick()) {
            return new LookAgainIn(Rules.pauseAfter(call.waited()));
        }
        return switch (lock) {
            case UNKNOWN -> inTheWay.isPresent() && !wait.inRecord() ? new LookAgainIn(Rules.SECOND) : new ProbeLock();
            case FREE, TAKEN -> new Dispatch(planned);
            case BUSY, RUNNING_HERE ->
                new LookAgainIn(inTheWay.isPresent() ? Rules.SECOND : Rules.pauseAfter(call.waited()));
        };
    }

    /**
     * The wait has just ended with the lock still busy. If the record shows no run that could hold it, application code
     * holds it and is renewing it. The tick is then skipped for good.
     */
    private boolean isHeldByApplication() {
        return record.shards() == null
                && record.newest()
                        .filter(run -> run.isRunning() || run.wasCutOff())
                        .isEmpty()
                && call.waited().compareTo(Rules.patience(state).plus(Rules.SECOND)) <= 0;
    }

    /** Why the firing may not run, whoever has the lock; empty if it is due. */
    private Optional<Outcome> objection() {
        PlannedRun planned = call.planned();
        if (state.isPaused() && !planned.isDirect()) {
            return Optional.of(Outcome.SKIPPED_PAUSED);
        }
        RecordedRun own = ownRun().orElse(null);
        if (own != null) {
            // The newest run is this firing's own. Either the reply to its write was lost and the method never began,
            // or the method threw and an outer aspect is retrying it. It may go on, unless that run was stopped or
            // succeeded.
            return takenUnless(!isCalledOff()
                    && !own.evicted()
                    && !own.is(Mark.CALLED_OFF)
                    && !own.endedAs(Outcome.SUCCEEDED)
                    && !own.endedAs(Outcome.LOST));
        }
        if (!call.request().mayStart(call.runId(), record, state.now())
                || state.calendar().isTakenElsewhere(planned)) {
            return takenUnless(false);
        }
        if (planned.isOwed()) {
            return takenUnless(state.owed().includes(planned));
        }
        Instant progress = record.progressOf(planned.trigger());
        if (progress == null
                || (planned.tick() != null
                        ? planned.tick().isAfter(progress)
                        : !progress.plus(planned.trigger().interval()).isAfter(state.now()))) {
            return isOutOfTurn() ? Optional.of(Outcome.SKIPPED_BUSY) : Optional.empty();
        }
        if (!progress.isAfter(state.now().plus(state.fleet().maxClockSkew()))) {
            return takenUnless(false);
        }
        // The record is further in the future than clocks may differ, so some clock is wrong. If peers keep changing
        // the record, ours is slow, and running would repeat their ticks. If the record stays the same for three of our
        // ticks, a fast clock wrote it. We then run by our own clock, or the job would stop until that future time. A
        // job with a backlog never does so, because all ticks since then would be owed again.
        return call.satOut() < FIRINGS_TO_SIT_OUT || (state.settings().keepsBacklog() && planned.isCron())
                ? Optional.of(Outcome.SKIPPED_CLOCK)
                : Optional.empty();
    }

    /** Whether that tick still has shards at work, or has been handed over. */
    private boolean isBehindAnEarlierTick() {
        return !call.planned().isDirect()
                && (state.waitsForShards()
                        || (call.planned().repeats() == null
                                && state.owed().handOver().isPresent()));
    }

    /** With a backlog, a tick starts only when those before it have succeeded or have used up their attempts. */
    private boolean isOutOfTurn() {
        PlannedRun planned = call.planned();
        return state.settings().keepsBacklog()
                && !planned.isDirect()
                && (state.owed().repeat().isPresent()
                        || (planned.isCron() && !BacklogRules.isNext(state, requireNonNull(planned.tick()))));
    }

    /** Whether the firing's key has been unscheduled, or its shard overtaken by a newer tick. */
    private boolean isCalledOff() {
        return !state.id().isJob()
                && !call.planned().isDirect()
                && (state.triggers().all().isEmpty()
                        || (record.shards() != null && record.shards().pending()));
    }

    private Optional<RecordedRun> ownRun() {
        return record.newest().filter(run -> run.id().equals(call.runId()));
    }

    private boolean aLiveRunWasInTheWay(Instant firedAt) {
        return record.runs().stream()
                .anyMatch(run -> !run.wasCutOff()
                        && run.attempt() == 1
                        && !isAfter(run.start(), firedAt)
                        && isAfter(run.end(), firedAt.plus(Rules.MOMENT)));
    }

    private static Optional<Outcome> takenUnless(boolean due) {
        return due ? Optional.empty() : Optional.of(Outcome.SKIPPED_TAKEN);
    }
}
