package dev.singleinstance.internal.job.run;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.rules.StartRules;
import java.time.Duration;
import java.util.List;

/**
 * A start that was sent to the store, and whose method never began. It is no attempt, so this takes it out of the record
 * again, however long the store stays away. Otherwise its tick would be used up, and its run pass for abandoned.
 */
final class UnbegunStart {
    private static final Duration PAUSE = Duration.ofMillis(250);

    private final JobEngine engine;
    private final Firing firing;
    private final Snapshot before;
    private final List<RecordedRun> sent;

    UnbegunStart(JobEngine engine, Firing firing, Turn turn) {
        this.engine = engine;
        this.firing = firing;
        this.before = requireNonNull(turn.snapshot());
        this.sent = turn.sentStarts();
    }

    void giveBack() {
        var unused = engine.records.update(before.id(), this::givenBack).whenComplete((done, failure) -> {
            if (failure != null && Futures.cause(failure) instanceof LockStoreException) {
                engine.records.time.schedule(PAUSE, this::giveBack);
            }
        });
    }

    private JobRecord givenBack(JobState state) {
        JobRecord next = StartRules.givenBack(
                state, firing.planned, firing.request, run -> sent.stream().anyMatch(run::isSameAs));
        // The start may still be on its way. Any write keeps it from ever taking effect.
        return next.equals(before.record()) && next.equals(state.record()) ? next.with(same -> same.revision++) : next;
    }
}
