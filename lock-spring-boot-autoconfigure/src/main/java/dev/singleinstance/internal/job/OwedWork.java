package dev.singleinstance.internal.job;

import dev.singleinstance.internal.job.Work.Cause;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules on which work a record says is owed: ticks that were missed or had to wait, retries and reruns. */
record OwedWork(JobRules rules, JobRecord record, JobSettings settings) {

    /** The work that must be started next. A newer tick overtakes a retry or a rerun, unless there is a backlog. */
    Optional<Work> next() {
        if (record.isPaused() || rules.waitsForShards()) {
            return Optional.empty();
        }
        if (!settings.keepsBacklog()) {
            return newestTick().or(this::dueRepeat);
        }
        return repeat().isPresent()
                ? dueRepeat()
                : waitingTick().or(this::oldestOfBacklog).or(this::tickOfPart);
    }

    /** Whether work that came from the record is still due. It may have waited while a peer did it, or newer work came up. */
    boolean includes(Work work) {
        // A key's tick is judged as of its own instant. Otherwise a newer tick could replace it between the decision
        // and the start, and a key with a very short period would never run.
        Instant tick = work.tick();
        JobRules then = work.cause() == Cause.DUE && tick != null ? rules.at(tick) : rules;
        return then.owed().next().equals(Optional.of(work));
    }

    /** Whether more work may be owed, so that the job should be checked as soon as a run has ended. */
    boolean mayBeMore() {
        return settings.keepsBacklog() || repeat().isPresent() || next().isPresent();
    }

    /** When to retry work that has just failed, if at all. */
    @Nullable
    Instant retryAt(Work failed) {
        long retries = RecordedRun.Earlier.of(failed).retries();
        return failed.trigger().repeats() && retries < settings.retries()
                ? JobRecord.millis(rules.now().plus(settings.retryDelayAfter(retries)))
                : null;
    }

    /** The rerun or the retry that the last scheduled run is owed, now or later. */
    Optional<Work> repeat() {
        boolean retry = record.nextRetry().isPresent();
        return record.lastScheduled()
                .filter(run -> record.whole != null || record.shards == null)
                .filter(run -> retry
                        ? run.earlier().retries() < settings.retries()
                        : run.wasCutOff() && run.rerun() < settings.reruns())
                .flatMap(run -> rules.triggers()
                        .find(run.trigger())
                        .map(active -> new Work(active.trigger(), run.tick(), retry ? Cause.RETRY : Cause.RERUN, run)));
    }

    Optional<Instant> repeatAt() {
        return repeat().map(work -> record.nextRetry().orElse(rules.now()));
    }

    private Optional<Work> dueRepeat() {
        return repeatAt().filter(at -> !at.isAfter(rules.now())).flatMap(at -> repeat());
    }

    private Optional<Work> newestTick() {
        return record.whole == null ? missedTick().or(this::waitingTick) : tickOfPart();
    }

    private Optional<Work> tickOfPart() {
        return record.whole == null ? Optional.empty() : PartRules.of(rules).tick();
    }

    private Optional<Work> oldestOfBacklog() {
        return Backlog.of(rules).ticks().stream()
                .findFirst()
                .filter(tick -> rules.triggers().find(Trigger.CRON.key()).isPresent())
                .map(tick -> new Work(Trigger.CRON, tick, record.whole == null ? Cause.CATCH_UP : Cause.DUE, null));
    }

    private Optional<Work> missedTick() {
        if (settings.catchUpWithin().isZero() || record.since == null || !rules.hasOwnSchedule()) {
            return Optional.empty();
        }
        Instant now = rules.now();
        // Ticks that came due during a run were skipped on purpose, so only those after its end count as missed. For a
        // run that was cut off we do not know when it stopped working, so all ticks after its start count.
        Instant accountedFor = Stream.concat(
                        Stream.of(
                                record.since,
                                record.missedUpTo,
                                record.progressOf(Trigger.CRON),
                                now.minus(settings.catchUpWithin())),
                        record.runs.stream().map(run -> run.end() == null || run.wasCutOff() ? run.start() : run.end()))
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        // A tick under a second old is not missed: its own firing is on the way.
        return rules.triggers().newestCronTicks(1, accountedFor, now).stream()
                .findFirst()
                .filter(tick -> tick.plusSeconds(1).isBefore(now))
                .map(tick -> new Work(Trigger.CRON, tick, Cause.CATCH_UP, null));
    }

    private Optional<Work> waitingTick() {
        return record.waitingTicks.keySet().stream()
                .flatMap(key -> rules.triggers().find(key).stream())
                .map(ActiveTrigger::trigger)
                .flatMap(trigger -> record
                        .waiting(trigger.key())
                        .map(waiting -> new Work(trigger, waiting.tick(), Cause.WAITING_TICK, null))
                        .stream())
                .filter(work -> !rules.isTakenElsewhere(work))
                .findFirst();
    }
}
