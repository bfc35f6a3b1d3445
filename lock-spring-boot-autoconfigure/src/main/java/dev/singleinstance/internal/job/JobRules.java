package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.job.Instants.isAfter;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.Decision.CheckLock;
import dev.singleinstance.internal.job.Decision.LookAgainIn;
import dev.singleinstance.internal.job.Decision.MarkAbandoned;
import dev.singleinstance.internal.job.Decision.Skip;
import dev.singleinstance.internal.job.Decision.Start;
import dev.singleinstance.internal.job.Decision.Write;
import dev.singleinstance.internal.job.JobRecord.WaitingTick;
import dev.singleinstance.internal.job.Work.Cause;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Decides what happens next for a job, together with {@link OwedWork} and {@link PartRules}. It has no I/O, clock or
 * thread, and knows only its components and arguments. {@link JobRunner} and {@link Reconciler} gather those, and carry
 * the decisions out.
 */
record JobRules(
        JobSettings settings, FleetSettings fleet, ActiveTriggers triggers, JobRecord record, Lock lock, Instant now) {
    /**
     * The first pause of a waiting firing. Also a tolerance: a run that ends this soon after a tick fired does not
     * count as having overlapped that tick.
     */
    static final Duration MOMENT = Duration.ofMillis(100);

    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final Duration HOUR = Duration.ofHours(1);
    private static final int FIRINGS_TO_SIT_OUT = 3;

    enum Lock {
        UNKNOWN,
        /**
         * Nobody holds it, or the caller has just taken it. Either way, a run that the record shows as running is dead.
         */
        FREE,
        BUSY,
        /** It is held by the run that the record shows, and that run is in this JVM. */
        HELD_HERE
    }

    /**
     * For a firing that has reached the job's method.
     *
     * @param satOut how many firings before it were skipped for a wrong clock while the record stood still
     * @param waited since it reached the method
     */
    Decision onFiring(Firing firing, int satOut, Duration waited) {
        Optional<RecordedRun> other = record.running().filter(run -> !run.id().equals(firing.id));
        if (lock == Lock.FREE && other.isPresent()) {
            return new MarkAbandoned();
        }
        Optional<Outcome> objection = objection(firing, satOut);
        if (objection.isPresent()) {
            return new Skip(objection.get());
        }
        if (waitsForShards() && !firing.isDirect()) {
            return new Skip(Outcome.SKIPPED_BUSY);
        }
        if (lock != Lock.BUSY) {
            return new Start(firing.work);
        }
        boolean betweenRuns = other.isEmpty()
                && (record.whole == null || record.whole.running().isEmpty());
        // If the lock is busy but no run is recorded, a peer probably holds it for a few round trips only. A call that
        // cannot be started later, such as a direct one, waits up to a second for that to pass.
        return !firing.canStartLater() && betweenRuns && waited.compareTo(SECOND) < 0
                ? new LookAgainIn(Duration.ofMillis(20).plus(waited.dividedBy(2)))
                : new Skip(Outcome.SKIPPED_BUSY);
    }

    /**
     * For a firing that is waiting, because the lock was busy or the store did not answer. The lock's holder may be
     * dead, so the firing waits until the lock has had time to expire. Meanwhile its tick is written to the record, so
     * that any instance can start it.
     */
    Decision onWaiting(Firing firing, int satOut, Firing.Wait wait, Duration waited) {
        Work work = firing.work;
        if (settings.keepsBacklog()
                && work.trigger().equals(Trigger.CRON)
                && !work.isOwed()
                && ownRun(firing).isEmpty()) {
            // The backlog takes the tick over.
            JobRecord listed = Backlog.of(this).updated(this, isTakenElsewhere(work) ? null : work.tick());
            return listed.equals(record) ? new Skip(Outcome.SKIPPED_BUSY) : new Write(listed);
        }
        Optional<Outcome> objection = objection(firing, satOut);
        // A tick is skipped if it overlaps a live first attempt of an earlier tick. Behind a retry or a rerun it waits
        // instead, so that repeating an old tick never costs a new one.
        Optional<RecordedRun> inTheWay = record.running()
                .filter(run ->
                        !run.id().equals(firing.id) && run.attempt() == 1 && !isAfter(run.start(), wait.since()));
        boolean inRecord = isWaitingInRecord(work);
        if (objection.isPresent()
                || (wait.inRecord() ? !inRecord : aLiveRunWasInTheWay(wait.since()))
                || (lock == Lock.HELD_HERE && inTheWay.isPresent())) {
            return new Skip(objection.orElse(Outcome.SKIPPED_BUSY));
        }
        String key = work.trigger().key();
        if (waited.compareTo(patience()) >= 0 && !(inRecord && (lock == Lock.UNKNOWN || lock == Lock.FREE))) {
            // The wait is over. If the record shows no run that could hold the lock, application code holds it and is
            // renewing it. The tick is then skipped for good, so it is taken out of the record.
            return inRecord
                            && record.shards == null
                            && record.newest()
                                    .filter(run -> run.isRunning() || run.wasCutOff())
                                    .isEmpty()
                            && waited.compareTo(patience().plus(SECOND)) <= 0
                    ? new Write(record.withWaiting(key, null))
                    : new Skip(Outcome.SKIPPED_BUSY);
        }
        boolean blocked = waitsForShards()
                || lock == Lock.BUSY
                || (lock != Lock.FREE && record.running().isPresent());
        Instant tick = work.tick();
        if (blocked
                && work.cause() == Cause.FIRED
                && isAfter(tick, record.progressOf(work.trigger()))
                && isAfter(tick, record.waiting(key).map(WaitingTick::tick).orElse(null))) {
            return new Write(record.withWaiting(
                    key,
                    new WaitingTick(
                            requireNonNull(tick), inTheWay.map(RecordedRun::id).orElse(""))));
        }
        if (waitsForShards()) {
            return new LookAgainIn(pauseAfter(waited));
        }
        return switch (lock) {
            case UNKNOWN -> inTheWay.isPresent() && !wait.inRecord() ? new LookAgainIn(SECOND) : new CheckLock();
            case FREE -> new Start(work);
            case BUSY, HELD_HERE -> new LookAgainIn(inTheWay.isPresent() ? SECOND : pauseAfter(waited));
        };
    }

    /**
     * For the routine check that every instance makes of every job, once per ttl.
     *
     * @param announced whether this instance has already written its present schedule to the record
     */
    Decision onTimer(boolean announced) {
        if (settings.keyed() && !record.keyed) {
            return new Write(record.copy(next -> next.keyed = true));
        }
        // Update the backlog before the schedule, while the record still has the schedule that made those ticks. Later
        // ticks are listed from the record's schedule, so with a backlog we overwrite a peer's schedule every time.
        boolean backlog = settings.keepsBacklog() && !triggers.all().isEmpty();
        JobRecord scheduled = backlog ? Backlog.of(this).updated(this, null) : record;
        if (scheduled.equals(record) && (!announced || (backlog && !hasOwnSchedule()))) {
            scheduled = record.scheduled(triggers, now);
        }
        if (!scheduled.equals(record) || record.corrected) {
            return new Write(scheduled);
        }
        RecordedRun run = record.running().orElse(null);
        if (run != null) {
            return switch (lock) {
                case UNKNOWN -> new CheckLock();
                case FREE -> new MarkAbandoned();
                case BUSY -> idle();
                // The run is ours, so we know that it is alive. The ticks that wait behind it overlapped it, and are
                // dropped.
                case HELD_HERE ->
                    record.waitingTicks.entrySet().stream()
                            .filter(waiting -> waiting.getValue().behind().equals(run.id()))
                            .<Decision>map(waiting -> new Write(record.withWaiting(waiting.getKey(), null)))
                            .findAny()
                            .or(this::giveUpOnOldTicks)
                            .orElseGet(this::idle);
            };
        }
        return owed().next()
                .map(work -> switch (lock) {
                    case UNKNOWN -> (Decision) new CheckLock();
                    case FREE -> new Start(work);
                    case BUSY, HELD_HERE -> new LookAgainIn(SECOND);
                })
                .or(this::giveUpOnOldTicks)
                .orElseGet(this::idle);
    }

    OwedWork owed() {
        return new OwedWork(this, record, settings);
    }

    JobRules at(Instant instant) {
        return new JobRules(settings, fleet, triggers, record, lock, instant);
    }

    /** Whether the job's last tick has shards at work, so that the next one cannot start. */
    boolean waitsForShards() {
        return record.whole == null && record.shards != null && record.shards.pending();
    }

    /** The ticks of a schedule, as the record describes it. */
    ActiveTriggers ticksOf(String schedule) {
        return triggers.isDescribedBy(schedule) ? triggers : fleet.schedules().apply(schedule);
    }

    boolean hasOwnSchedule() {
        return record.schedule().filter(triggers::isDescribedBy).isPresent();
    }

    boolean isSameSchedule(String one, String other) {
        return one.equals(other) || (triggers.isDescribedBy(one) && triggers.isDescribedBy(other));
    }

    /** Whether an instance in another time zone has taken the local time that this tick stands for. */
    boolean isTakenElsewhere(Work work) {
        Instant tick = work.tick();
        return tick != null
                && work.trigger().equals(Trigger.CRON)
                && isAfter(tick, record.progressOf(Trigger.CRON))
                && new CalendarRules(triggers, record, fleet).isTakenElsewhere(tick);
    }

    boolean isWaitingInRecord(Work work) {
        return record.waiting(work.trigger().key())
                .filter(waiting -> waiting.tick().equals(work.tick()))
                .isPresent();
    }

    Duration ttl() {
        return settings.request().ttl().orElse(fleet.defaultTtl());
    }

    /** How long a firing waits: the lock of a dead holder is gone by then. */
    Duration patience() {
        return ttl().plus(SECOND);
    }

    static Duration pauseAfter(Duration waited) {
        return Collections.min(List.of(MOMENT.plus(waited.dividedBy(8)), SECOND));
    }

    /** Why the firing may not run, whoever has the lock; empty if it is due. */
    private Optional<Outcome> objection(Firing firing, int satOut) {
        Work work = firing.work;
        if (record.isPaused() && !firing.isDirect()) {
            return Optional.of(Outcome.SKIPPED_PAUSED);
        }
        RecordedRun own = ownRun(firing).orElse(null);
        if (own != null) {
            // The newest run is this firing's own. Either the reply to its write was lost and the method never began,
            // or the method threw and an outer aspect is retrying it. It may go on, unless that run was stopped or
            // succeeded.
            return takenUnless(!isCalledOff(firing)
                    && !own.evicted()
                    && !own.endedAs(Outcome.SUCCEEDED)
                    && !own.endedAs(Outcome.LOST));
        }
        if (!firing.request.mayStart(firing.id, record, now) || isTakenElsewhere(work)) {
            return takenUnless(false);
        }
        if (work.isOwed()) {
            return takenUnless(owed().includes(work));
        }
        Instant progress = record.progressOf(work.trigger());
        if (progress == null
                || (work.tick() != null
                        ? work.tick().isAfter(progress)
                        : !progress.plus(work.trigger().interval()).isAfter(now))) {
            return isOutOfTurn(work) ? Optional.of(Outcome.SKIPPED_BUSY) : Optional.empty();
        }
        if (!progress.isAfter(now.plus(fleet.maxClockSkew()))) {
            return takenUnless(false);
        }
        // The record is further in the future than clocks may differ, so some clock is wrong. If peers keep changing
        // the record, ours is slow, and running would repeat their ticks. If the record stays the same for three of our
        // ticks, a fast clock wrote it. We then run by our own clock, or the job would stop until that future time. A
        // job with a backlog never does so, because all ticks since then would be owed again.
        return satOut < FIRINGS_TO_SIT_OUT
                        || (settings.keepsBacklog() && work.trigger().equals(Trigger.CRON))
                ? Optional.of(Outcome.SKIPPED_CLOCK)
                : Optional.empty();
    }

    /** With a backlog, a tick starts only when those before it have succeeded or have used up their attempts. */
    private boolean isOutOfTurn(Work work) {
        return settings.keepsBacklog()
                && !work.trigger().equals(Trigger.DIRECT)
                && (owed().repeat().isPresent()
                        || (work.trigger().equals(Trigger.CRON)
                                && !Backlog.of(this).isNext(requireNonNull(work.tick()), this)));
    }

    /** Whether the firing's key has been unscheduled, or its shard overtaken by a newer tick. */
    private boolean isCalledOff(Firing firing) {
        return firing.part != null && (triggers.all().isEmpty() || (record.shards != null && record.shards.pending()));
    }

    private Optional<RecordedRun> ownRun(Firing firing) {
        return record.newest().filter(run -> run.id().equals(firing.id));
    }

    /** A retry must start on time even if the instance that failed has died, so peers look that often. */
    Duration timeBetweenLooks() {
        return settings.retries() == 0
                ? ttl()
                : Collections.min(List.of(ttl(), Collections.max(List.of(settings.retryDelay(), SECOND))));
    }

    private Decision idle() {
        Duration pause = timeBetweenLooks();
        return new LookAgainIn(record.nextRetry()
                .filter(now::isBefore)
                .map(at -> Collections.min(List.of(pause, Duration.between(now, at))))
                .orElse(pause));
    }

    /**
     * Missed ticks are normally reported when a newer tick starts, which may be a long time away. This reports them
     * sooner: the first as soon as no instance with a slow clock could still fire it, and further ones once an hour.
     */
    private Optional<Decision> giveUpOnOldTicks() {
        Instant upTo = JobRecord.millis(now.minus(Collections.max(List.of(fleet.maxClockSkew(), patience()))));
        Instant last = record.missedUpTo;
        if (triggers.all().isEmpty()
                || !hasOwnSchedule()
                || record.waitingTicks.keySet().stream()
                        .anyMatch(key -> record.waiting(key).isPresent())
                || (last != null && upTo.isBefore(last.plus(hasReportedSinceLastRun(last) ? HOUR : Duration.ZERO)))) {
            return Optional.empty();
        }
        JobRecord next = record.copy(changed -> changed.missedUpTo = upTo);
        return new MissedTickRules(this, next).any() ? Optional.of(new Write(next)) : Optional.empty();
    }

    private boolean hasReportedSinceLastRun(Instant reportedUpTo) {
        Instant lastRun = Instants.later(
                Objects.requireNonNullElse(record.since, now),
                record.lastScheduled().map(RecordedRun::start).orElse(null));
        return triggers.nextAfter(lastRun)
                .filter(tick -> !tick.isAfter(reportedUpTo))
                .isPresent();
    }

    private boolean aLiveRunWasInTheWay(Instant firedAt) {
        return record.runs.stream()
                .anyMatch(run -> !run.wasCutOff()
                        && run.attempt() == 1
                        && !isAfter(run.start(), firedAt)
                        && isAfter(run.end(), firedAt.plus(MOMENT)));
    }

    private static Optional<Outcome> takenUnless(boolean due) {
        return due ? Optional.empty() : Optional.of(Outcome.SKIPPED_TAKEN);
    }
}
