package dev.singleinstance.internal.job.rules;

import static dev.singleinstance.internal.job.schedule.Instants.later;
import static dev.singleinstance.internal.job.schedule.Instants.millis;
import static java.util.Objects.requireNonNullElse;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.Decision.Dispatch;
import dev.singleinstance.internal.job.rules.Decision.LookAgainIn;
import dev.singleinstance.internal.job.rules.Decision.Nothing;
import dev.singleinstance.internal.job.rules.Decision.ProbeLock;
import dev.singleinstance.internal.job.rules.Decision.TakeLock;
import dev.singleinstance.internal.job.rules.Decision.Write;
import dev.singleinstance.internal.job.rules.Situation.Lock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** What a routine check does: it finds dead runs, starts what is owed, and gives up on ticks that are too old. */
record CheckRules(JobState state, JobRecord record, Lock lock) {

    Decision onJob(boolean announced) {
        JobRecord updated = upToDate(announced);
        if (!updated.equals(record)) {
            return new Write(updated);
        }
        RecordedRun run = record.running().orElse(null);
        if (run != null) {
            // The lock is only probed at first. Holding it, however briefly, could turn a firing away.
            return switch (lock) {
                case UNKNOWN -> new ProbeLock();
                case FREE -> new TakeLock();
                case TAKEN -> new Write(record.abandoned(state.now()));
                case BUSY -> idle();
                case RUNNING_HERE ->
                    dropTickBehind(run).or(this::giveUpOnOldTicks).orElseGet(this::idle);
            };
        }
        if (lock == Lock.TAKEN) {
            return new LookAgainIn(Duration.ZERO);
        }
        return state.owed()
                .next()
                .<Decision>map(planned -> lock == Lock.UNKNOWN
                        ? new ProbeLock()
                        : lock == Lock.FREE ? new Dispatch(planned) : new LookAgainIn(Rules.SECOND))
                .or(this::giveUpOnOldTicks)
                .orElseGet(this::idle);
    }

    /** Whatever this leaves undone comes back from the index shortly. */
    Decision onMember() {
        if (record.running().isPresent()) {
            // A probe would not do, since it cannot tell one shard's range of the lock from another's.
            return lock == Lock.UNKNOWN
                    ? new TakeLock()
                    : lock == Lock.TAKEN ? new Write(record.abandoned(state.now())) : new Nothing();
        }
        if (lock == Lock.TAKEN) {
            return new Nothing();
        }
        JobRecord updated = IndexRules.of(state).upToDate();
        return !updated.equals(record)
                ? new Write(updated)
                : state.owed().next().<Decision>map(Dispatch::new).orElseGet(Nothing::new);
    }

    /** The record with what this instance knows about the job. */
    private JobRecord upToDate(boolean announced) {
        // The backlog comes before the schedule, while the record still has the schedule that made its ticks. Later
        // ticks are listed from the record's schedule, so with a backlog we overwrite a peer's schedule every time.
        boolean backlog =
                state.settings().keepsBacklog() && !state.triggers().all().isEmpty();
        JobRecord next = backlog ? BacklogRules.updated(state, null) : record;
        if (next.equals(record) && (!announced || (backlog && !state.isOwnSchedule(record.schedule())))) {
            next = record.scheduled(state.triggers(), state.now());
        }
        return next.with(draft -> {
            draft.created = requireNonNullElse(draft.created, millis(state.now()));
            draft.keyed |= state.settings().keyed();
            draft.application = draft.application.isEmpty() ? state.fleet().application() : draft.application;
        });
    }

    /** The run is ours, so we know that it is alive. A tick that waits behind it has overlapped it. */
    private Optional<Decision> dropTickBehind(RecordedRun run) {
        return record.waitingTicks().entrySet().stream()
                .filter(waiting -> waiting.getValue().behind().equals(run.id()))
                .<Decision>map(waiting -> new Write(record.with(next -> next.setWaitingTick(waiting.getKey(), null))))
                .findAny();
    }

    private Decision idle() {
        Duration pause = Rules.timeBetweenChecks(state);
        return new LookAgainIn(record.nextRetry()
                .filter(state.now()::isBefore)
                .map(at -> Collections.min(List.of(pause, Duration.between(state.now(), at))))
                .orElse(pause));
    }

    /**
     * Missed ticks are normally reported when a newer tick starts, which may be a long time away. This reports them
     * sooner: the first as soon as no instance with a slow clock could still fire it, and further ones once an hour.
     */
    private Optional<Decision> giveUpOnOldTicks() {
        Instant upTo = millis(
                state.now().minus(Collections.max(List.of(state.fleet().maxClockSkew(), Rules.patience(state)))));
        Instant last = record.missedUpTo();
        if (!state.isOwnSchedule(record.schedule())
                || state.owed().waitingTick().isPresent()
                || (last != null
                        && upTo.isBefore(last.plus(hasReportedSinceLastRun(last) ? Rules.HOUR : Duration.ZERO)))) {
            return Optional.empty();
        }
        JobRecord next = record.with(changed -> changed.missedUpTo = upTo);
        return new MissedTickRules(state, next).any() ? Optional.of(new Write(next)) : Optional.empty();
    }

    private boolean hasReportedSinceLastRun(Instant reportedUpTo) {
        Instant lastRun = later(
                requireNonNullElse(record.since(), state.now()),
                record.lastScheduled().map(RecordedRun::start).orElse(null));
        return state.triggers()
                .nextAfter(lastRun)
                .filter(tick -> !tick.isAfter(reportedUpTo))
                .isPresent();
    }
}
