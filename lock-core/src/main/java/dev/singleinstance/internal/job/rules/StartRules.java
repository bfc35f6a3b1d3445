package dev.singleinstance.internal.job.rules;

import static dev.singleinstance.internal.job.schedule.Instants.later;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.JobRecord.WaitingTick;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordDraft;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** How the start of a run changes the record, and how a start is taken back. */
public final class StartRules {
    private StartRules() {}

    /** If the firing has run before, as under Spring Retry, the new run replaces that one. */
    static JobRecord started(JobState state, Prompt.Call call) {
        PlannedRun planned = call.planned();
        JobRecord record = state.record();
        // A tick that first ran without shards is also retried or rerun without them.
        int shards = planned.isDirect() || planned.repeats() != null || call.hasThrown()
                ? 1
                : state.settings().shards();
        // When a sharded tick ends, it is sorted among the runs by its start. So it must not start before the newest
        // of them, even if that came from a fast clock.
        Instant start = shards == 1
                ? state.now()
                : later(state.now(), record.newest().map(RecordedRun::start).orElse(null));
        RecordedRun run = planned.started(
                        call.runId(), state.calendar().dateOf(planned).orElse(null), call.instance(), start)
                .with(marksOf(state, planned));
        if (planned.cause() == PlannedRun.Cause.HAND_OVER && state.id().isJob()) {
            record = withMissedTickWaiting(state);
        }
        if (state.id().isJob()) {
            record = record.scheduled(state.triggers(), state.now());
            String application = state.fleet().application();
            record = application.isEmpty() ? record : record.with(next -> next.application = application);
            // A new tick closes the sharded tick before it as failed, which cancels the repeats of its shards.
            ShardedTick open = record.shards();
            record = open == null || planned.isDirect() ? record : open.closedIn(record, false, start);
        }
        JobRecord started =
                withRun(withTick(record, call), run, call.request(), state.id().isKey());
        return shards > 1 ? ShardedTick.openedIn(started, shards) : started;
    }

    /**
     * Takes back a start whose method never began, so that it counts as no attempt and its tick is owed again. That is
     * possible while it is the record's newest run, even if a peer has found it abandoned.
     */
    public static JobRecord givenBack(
            JobState state, PlannedRun planned, RunRequest request, Predicate<RecordedRun> isOurs) {
        JobRecord record = state.record();
        RecordedRun run = record.newest().filter(isOurs).orElse(null);
        if (run == null || run.evicted()) {
            return record;
        }
        Instant tick = planned.tick();
        String trigger = planned.trigger().key();
        return request.withdrawnFrom(record, run.id()).with(next -> {
            next.runs = record.runs().subList(1, record.runs().size());
            keepWaitingTicks(record, next);
            if (run.is(Mark.CALLED_OFF)) {
                // The attempt before it must not be repeated either.
                next.runs = next.runs.stream()
                        .map(other -> other.isDirect() ? other : other.with(Set.of(Mark.CALLED_OFF)))
                        .toList();
            }
            if (planned.isDirect() || planned.repeats() != null) {
                return;
            }
            if (state.id().isShard()) {
                next.shards = requireNonNull(record.shards()).withPending(true);
            } else if (tick != null
                    && planned.isCron()
                    && record.backlog() != null
                    && state.settings().keepsBacklog()) {
                next.backlog = record.backlog().with(tick);
            } else if (tick != null && tick.equals(record.progressOf(planned.trigger()))) {
                // Not back to the tick before, or those between the two would be reported as missed again.
                next.setNewestTick(trigger, tick.minusNanos(1));
                state.triggers().localTimeOf(tick).ifPresent(local -> next.localTime = local.minusNanos(1));
                if (state.id().isJob()
                        && !record.paused()
                        && record.waiting(trigger).isEmpty()) {
                    next.setWaitingTick(trigger, new WaitingTick(tick, ""));
                }
            }
        });
    }

    private static Set<Mark> marksOf(JobState state, PlannedRun planned) {
        RecordedRun before = planned.repeats();
        Set<Mark> marks = EnumSet.noneOf(Mark.class);
        if (before != null) {
            Stream.of(Mark.SAFE, Mark.ONE_OFF, Mark.SNOOZED).filter(before::is).forEach(marks::add);
        } else if (state.id().isKey()
                && (KeyRules.ONCE + planned.tick()).equals(state.record().schedule())) {
            marks.addAll(List.of(Mark.SAFE, Mark.ONE_OFF));
        }
        if (state.settings().retries() > 0) {
            marks.add(Mark.SAFE);
        }
        return planned.isDirect() ? Set.of() : marks;
    }

    /** A tick that fell into the restart must not pass for one that overlapped the run which now goes on. */
    private static JobRecord withMissedTickWaiting(JobState state) {
        return state.owed()
                .missedTick()
                .filter(missed -> !state.settings().keepsBacklog())
                .map(missed -> state.record()
                        .with(next -> next.setWaitingTick(
                                Trigger.CRON.key(), new WaitingTick(requireNonNull(missed.tick()), ""))))
                .orElse(state.record());
    }

    private static JobRecord withTick(JobRecord record, Prompt.Call call) {
        PlannedRun planned = call.planned();
        Instant tick = planned.tick();
        return record.with(next -> {
            if (record.shards() != null && planned.cause() == PlannedRun.Cause.DUE) {
                next.shards = record.shards().withPending(false);
            }
            if (tick != null && !planned.isDirect()) {
                // The newest tick normally only moves forward. The exception is a fresh firing that the rules have let
                // through because the recorded tick came from a wrong clock.
                boolean fresh = planned.cause() == PlannedRun.Cause.FIRED
                        && record.runs().stream().noneMatch(run -> run.id().equals(call.runId()));
                next.setNewestTick(
                        planned.trigger().key(), fresh ? tick : later(tick, record.progressOf(planned.trigger())));
                next.backlog = record.backlog() != null && planned.isCron()
                        ? record.backlog().without(tick)
                        : record.backlog();
            }
        });
    }

    /** @param isKey a key's record is copied with each write and there may be millions, so it forgets plain successes sooner */
    private static JobRecord withRun(JobRecord record, RecordedRun run, RunRequest request, boolean isKey) {
        int most = JobRecord.RUNS_KEPT;
        List<RecordedRun> kept = new ArrayList<>(record.runs());
        kept.removeIf(other -> other.id().equals(run.id()));
        kept.add(0, run);
        if (isKey && !run.isDirect() && kept.stream().skip(1).allMatch(StartRules::isPlainSuccess)) {
            kept.subList(Math.min(kept.size(), JobRecord.SUCCESSES_KEPT), kept.size())
                    .clear();
        } else if (kept.size() > most) {
            // Direct calls, however many, must not push out a scheduled run that is owed a rerun.
            kept.remove(
                    kept.stream().limit(most).allMatch(RecordedRun::isDirect)
                                    && !kept.get(most).isDirect()
                            ? most - 1
                            : most);
        }
        return record.with(next -> {
            next.runs = kept;
            next.requests = request.notedIn(record, run.id());
            keepWaitingTicks(record, next);
        });
    }

    /** Waiting ticks that are still owed forget which run blocked them, since that may leave the record. */
    private static void keepWaitingTicks(JobRecord record, RecordDraft next) {
        for (String trigger : record.waitingTicks().keySet()) {
            next.setWaitingTick(
                    trigger,
                    record.waiting(trigger)
                            .map(waiting -> new WaitingTick(waiting.tick(), ""))
                            .orElse(null));
        }
    }

    /** A repeat or a run by hand may be all that shows an earlier failure to be made good. */
    private static boolean isPlainSuccess(RecordedRun run) {
        return run.endedAs(Outcome.SUCCEEDED)
                && run.attempt() == 1
                && !run.isDirect()
                && !run.cause().equals(Text.word(PlannedRun.Cause.OPERATOR));
    }
}
