package dev.singleinstance.internal.job.run;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.rules.StartRules;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Takes starts out of their records again that were sent to the store, and whose method never began. It keeps trying
 * however long the store stays away. Otherwise such a tick would be used up, and its run pass for abandoned.
 */
final class UnbegunStarts {

    private static final Duration PAUSE = Duration.ofMillis(250);

    /** @param before the record that the start was to replace */
    private record Start(Firing firing, JobRecord before, List<RecordedRun> sent) {}

    private final RecordAccess records;
    private final ActiveRuns active;

    /** Each entry has one loop of attempts. */
    private final Map<JobId, List<Start>> pending = new HashMap<>();

    UnbegunStarts(RecordAccess records, ActiveRuns active) {
        this.records = records;
        this.active = active;
    }

    void giveBack(Firing firing, Turn turn) {
        Snapshot before = requireNonNull(turn.snapshot());
        boolean first;
        synchronized (this) {
            first = !pending.containsKey(before.id());
            pending.computeIfAbsent(before.id(), id -> new ArrayList<>())
                    .add(new Start(firing, before.record(), turn.sentStarts()));
        }
        if (first) {
            attempt(before.id());
        }
    }

    private void attempt(JobId id) {
        List<Start> starts;
        synchronized (this) {
            starts = List.copyOf(requireNonNull(pending.get(id)));
        }
        // Shutdown waits for an attempt that is under way.
        active.enter(true);
        var unused = records.update(id, state -> givenBack(state, starts)).whenComplete((done, failure) -> {
            if (isMoreToDo(id, Futures.isOutage(failure) ? List.of() : starts)) {
                records.time.schedule(PAUSE, () -> attempt(id));
            }
            active.leave();
        });
    }

    private synchronized boolean isMoreToDo(JobId id, List<Start> done) {
        requireNonNull(pending.get(id)).removeAll(done);
        return !pending.remove(id, List.<Start>of());
    }

    private static JobRecord givenBack(JobState state, List<Start> starts) {
        JobRecord record = state.record();
        // The newest first, since each can be taken back only while it is the newest run.
        for (int i = starts.size() - 1; i >= 0; i--) {
            Start start = starts.get(i);
            record = StartRules.givenBack(
                    state.with(record),
                    start.firing().planned,
                    start.firing().request,
                    run -> start.sent().stream().anyMatch(run::isSameAs));
        }
        // A start may still be on its way. Any write keeps it from ever taking effect.
        return record.equals(state.record())
                        && starts.stream().anyMatch(start -> start.before().equals(state.record()))
                ? record.with(same -> same.revision++)
                : record;
    }
}
