package dev.singleinstance.internal.job.rules;

import static dev.singleinstance.internal.job.schedule.Instants.isAfter;
import static dev.singleinstance.internal.job.schedule.Instants.later;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The rules on one key: which tick of its stored schedule is due, and how long its record is needed. */
public record KeyRules(JobState state, JobRecord record) implements IndexRules {
    static final String ONCE = "once ";

    @Override
    public Optional<PlannedRun> tick() {
        Optional<Instant> tick = once().isPresent()
                ? pendingOnce().filter(at -> !at.isAfter(state.now()) && !isTooOld(at))
                : state.settings().keepsBacklog() ? Optional.empty() : newestTick();
        return tick.map(at -> new PlannedRun(Trigger.CRON, at, PlannedRun.Cause.DUE));
    }

    @Override
    public Optional<Instant> nextTick() {
        if (record.schedule() == null) {
            return Optional.empty();
        }
        if (hasBacklog()) {
            // Due now and not at its oldest tick, so that it queues behind the keys that are due already.
            return Optional.of(state.now());
        }
        return once().isPresent()
                ? pendingOnce().or(this::forgottenAt)
                : state.triggers()
                        .nextAfter(
                                state.settings().keepsBacklog()
                                        ? BacklogRules.of(state).listedUpTo(record)
                                        : accountedFor());
    }

    /** For an operator. Empty while the key or its job is paused, and in the past for a tick that waits for a worker. */
    public Optional<Instant> nextRun() {
        return nextTick()
                .filter(tick -> !state.isPaused()
                        && isScheduled()
                        && (once().isEmpty() || pendingOnce().isPresent()));
    }

    /** Empty for a {@code once} that is over. */
    public Optional<String> schedule() {
        return Optional.ofNullable(record.schedule()).filter(text -> isScheduled());
    }

    /** Brings the backlog up to date, and marks the ticks that are too old to run as missed. */
    @Override
    public JobRecord upToDate() {
        Optional<Instant> tooOld = pendingOnce().filter(this::isTooOld);
        if (tooOld.isPresent()) {
            return record.with(next -> next.setNewestTick(Trigger.CRON.key(), tooOld.get()));
        }
        if (record.schedule() != null && state.settings().keepsBacklog()) {
            return BacklogRules.updated(state, null);
        }
        Instant now = state.now();
        return once().isEmpty()
                        && !state.isPaused()
                        && nextTick().filter(tick -> !tick.isAfter(now)).isPresent()
                        && newestTick().isEmpty()
                ? record.with(next -> next.missedUpTo = now)
                : record;
    }

    /** The record of a {@code once} that is over stays for a while, so that scheduling it again repeats nothing. */
    @Override
    public boolean isScheduled() {
        return record.schedule() != null
                && (once().isEmpty()
                        || pendingOnce().isPresent()
                        || hasBacklog()
                        || record.lastScheduled().filter(RecordedRun::isRunning).isPresent()
                        || state.owed().repeat().isPresent());
    }

    @Override
    public boolean isSpent() {
        return record.running().isEmpty()
                && (record.schedule() == null
                        ? !record.paused()
                        : forgottenAt().filter(at -> !at.isAfter(state.now())).isPresent());
    }

    @Override
    public boolean isUnderstood() {
        return record.schedule() == null || !state.triggers().all().isEmpty();
    }

    /** The instant of a {@code once} schedule. No pause, and no lateness short of {@code catchUpWithin}, makes it lapse. */
    Optional<Instant> once() {
        return Optional.ofNullable(record.schedule())
                .filter(text -> text.startsWith(ONCE) && isUnderstood())
                .map(text -> Instant.parse(text.substring(ONCE.length())));
    }

    Optional<Instant> pendingOnce() {
        return once().filter(at -> isAfter(at, record.progressOf(Trigger.CRON)));
    }

    /**
     * When the record of a finished {@code once} may be deleted. That is after the retention, plus a margin for an
     * instance whose clock is behind and would still accept the same {@code once} as new.
     */
    private Optional<Instant> forgottenAt() {
        FleetSettings fleet = state.fleet();
        return once().filter(at -> !isScheduled())
                .map(at -> at.plus(fleet.retention())
                        .plus(Collections.min(List.of(fleet.retention(), fleet.maxClockSkew()))));
    }

    private Optional<Instant> newestTick() {
        if (record.schedule() == null) {
            return Optional.empty();
        }
        Duration window = state.settings().catchUpWithin();
        Instant after = window.isZero()
                ? accountedFor()
                : later(accountedFor(), state.now().minus(window));
        JobRecord job = requireNonNull(state.parent());
        // A tick that was due before the job was paused is still owed.
        return newestIn(after, state.now())
                .flatMap(tick ->
                        job.wasPausedAt(tick) ? newestIn(after, requireNonNull(job.missedUpTo())) : Optional.of(tick));
    }

    private Optional<Instant> newestIn(Instant after, Instant upTo) {
        return state.triggers().newestCronTicks(1, after, upTo).stream().findFirst();
    }

    private Instant accountedFor() {
        return later(later(requireNonNull(record.since()), record.missedUpTo()), record.progressOf(Trigger.CRON));
    }

    private boolean hasBacklog() {
        return state.settings().keepsBacklog() && record.backlogSize() > 0;
    }

    private boolean isTooOld(Instant tick) {
        Duration window = state.settings().catchUpWithin();
        return !window.isZero() && tick.isBefore(state.now().minus(window));
    }
}
