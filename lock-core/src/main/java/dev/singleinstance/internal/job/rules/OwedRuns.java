package dev.singleinstance.internal.job.rules;

import static dev.singleinstance.internal.job.schedule.Instants.millis;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.PlannedRun.Cause;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which runs a record says are owed: ticks that were missed or had to wait, retries and reruns. */
public record OwedRuns(JobState state, JobRecord record, JobSettings settings) {

    /** The run that must be started next. A newer tick overtakes a retry or a rerun, unless there is a backlog.
     * It never overtakes a hand-over. */
    Optional<PlannedRun> next() {
        if (state.isPaused() || state.waitsForShards()) {
            return Optional.empty();
        }
        if (handOver().isPresent()) {
            return handOver();
        }
        if (!settings.keepsBacklog()) {
            return (state.id().isJob() ? missedTick().or(this::waitingTick) : tickOfMember()).or(this::dueRepeat);
        }
        return repeat().isPresent()
                ? dueRepeat()
                : waitingTick().or(this::oldestOfBacklog).or(this::tickOfMember);
    }

    /** Whether a run that came from the record is still due. A peer may have done it since, or a newer one come up. */
    boolean includes(PlannedRun planned) {
        // A key's tick is judged as of its own instant. Otherwise a newer tick could replace it between the decision
        // and the start, and a key with a very short period would never run.
        Instant tick = planned.tick();
        JobState then = planned.cause() == Cause.DUE && tick != null ? state.at(tick) : state;
        return then.owed().next().equals(Optional.of(planned));
    }

    /** Whether more may be owed, so that the job should be checked as soon as a run has ended. */
    public boolean mayBeMore() {
        return settings.keepsBacklog() || repeat().isPresent() || next().isPresent();
    }

    /** When to retry a run that has just failed, if at all. */
    public @Nullable Instant retryAt(RecordedRun failed) {
        long retries = failed.earlier().retries();
        return Trigger.ofKey(failed.trigger()).repeats() && retries < settings.retriesOf(failed)
                ? millis(state.now().plus(settings.retryDelayAfter(retries)))
                : null;
    }

    public boolean isWaiting(PlannedRun planned) {
        return record.waiting(planned.trigger().key())
                .filter(waiting -> waiting.tick().equals(planned.tick()))
                .isPresent();
    }

    public boolean willRepeat(RecordedRun run) {
        return repeat().map(PlannedRun::repeats).filter(run::isSameAs).isPresent();
    }

    /** The rerun, retry or hand-over that the last scheduled run is owed, now or later. */
    Optional<PlannedRun> repeat() {
        return record.lastScheduled()
                .filter(run -> !isCalledOff(run) && !isOvertakenByShardedTick())
                .flatMap(run -> causeToRepeat(run)
                        .flatMap(cause -> state.triggers()
                                .find(run.trigger())
                                .map(active -> new PlannedRun(active.trigger(), run.tick(), cause, run))));
    }

    /** A shard's last run belongs to an earlier tick while it has yet to start the one that it was given. */
    private boolean isOvertakenByShardedTick() {
        ShardedTick tick = record.shards();
        return tick != null && (state.id().isJob() || tick.pending());
    }

    /** An earlier release moves a one-off without leaving a mark. */
    private boolean isCalledOff(RecordedRun run) {
        return run.is(Mark.CALLED_OFF)
                || (run.is(Mark.ONE_OFF)
                        && !run.is(Mark.SNOOZED)
                        && !(KeyRules.ONCE + run.tick()).equals(record.schedule()));
    }

    Optional<PlannedRun> handOver() {
        return repeat().filter(planned -> planned.cause() == Cause.HAND_OVER);
    }

    private Optional<Cause> causeToRepeat(RecordedRun run) {
        if (record.nextRetry().isPresent()) {
            return run.earlier().retries() < settings.retriesOf(run) ? Optional.of(Cause.RETRY) : Optional.empty();
        }
        boolean handedOver = run.is(Mark.HAND_OVER);
        return run.wasCutOff() && (handedOver ? 0 : run.rerun()) < settings.rerunsOf(run)
                ? Optional.of(handedOver ? Cause.HAND_OVER : Cause.RERUN)
                : Optional.empty();
    }

    Optional<Instant> repeatAt() {
        return repeat().map(planned -> record.nextRetry().orElse(state.now()));
    }

    Optional<PlannedRun> waitingTick() {
        return state.triggers().all().stream()
                .map(ActiveTrigger::trigger)
                .flatMap(trigger -> record
                        .waiting(trigger.key())
                        .map(waiting -> new PlannedRun(trigger, waiting.tick(), Cause.WAITING_TICK))
                        .stream())
                .filter(planned -> !state.calendar().isTakenElsewhere(planned))
                .min(Comparator.comparing(planned -> planned.trigger().key()));
    }

    private Optional<PlannedRun> dueRepeat() {
        return repeatAt().filter(at -> !at.isAfter(state.now())).flatMap(at -> repeat());
    }

    private Optional<PlannedRun> tickOfMember() {
        return state.id().isJob() ? Optional.empty() : IndexRules.of(state).tick();
    }

    private Optional<PlannedRun> oldestOfBacklog() {
        return BacklogRules.of(state).ticks().stream()
                .findFirst()
                .filter(tick -> state.triggers().find(Trigger.CRON.key()).isPresent())
                .map(tick -> new PlannedRun(Trigger.CRON, tick, state.id().isJob() ? Cause.CATCH_UP : Cause.DUE));
    }

    Optional<PlannedRun> missedTick() {
        if (settings.catchUpWithin().isZero() || record.since() == null || !state.isOwnSchedule(record.schedule())) {
            return Optional.empty();
        }
        Instant now = state.now();
        // Ticks that came due during a run were skipped on purpose, so only those after its end count as missed. For a
        // run that was cut off we do not know when it stopped working, so all ticks after its start count.
        Instant accountedFor = Stream.concat(
                        Stream.of(
                                record.since(),
                                record.missedUpTo(),
                                record.progressOf(Trigger.CRON),
                                now.minus(settings.catchUpWithin())),
                        record.runs().stream()
                                .map(run -> run.end() == null || run.wasCutOff() ? run.start() : run.end()))
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        // A tick under a second old is not missed: its own firing is on the way.
        return state.triggers().newestCronTicks(1, accountedFor, now).stream()
                .findFirst()
                .filter(tick -> tick.plusSeconds(1).isBefore(now))
                .map(tick -> new PlannedRun(Trigger.CRON, tick, Cause.CATCH_UP));
    }
}
