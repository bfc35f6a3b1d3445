package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.lease.HeldLease;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Ends a run for a test as the death of its instance would: it records nothing, and its lock stays for one ttl. What
 * follows is up to the ordinary rules, which find the run abandoned.
 */
public final class StagedCrash {

    /** No {@code Exception}, so that an ordinary {@code catch} lets it through. */
    @SuppressWarnings("serial")
    public static final class InstanceDied extends Error {
        private InstanceDied(String job) {
            super("The test has crashed this run of job " + quote(job), null, false, false);
        }
    }

    private final JobEngine engine;
    private final Run run;
    private final RunLocks locks;
    private volatile boolean struck;

    StagedCrash(JobEngine engine, Run run, RunLocks locks) {
        this.engine = engine;
        this.run = run;
        this.locks = locks;
    }

    /** From now on the run's steps throw, and its transactions roll back. */
    public void strike() {
        struck = true;
        locks.lease().stopSilently();
    }

    /** What will be reported once the run has been found abandoned. */
    public RunDetails details() {
        RecordAccess records = engine.records;
        Snapshot last = run.watch.latest();
        JobRecord abandoned = last.record().abandoned(records.time.now());
        return new RunDetails(
                records.reporter.eventOf(run.id(), run.firing(), Outcome.ABANDONED, null, null),
                run.id().key(),
                run.id().shard(),
                run.firing().attempt(),
                records.stateOf(last)
                        .with(abandoned)
                        .owed()
                        .willRepeat(abandoned.runs().get(0)),
                false,
                false);
    }

    public void freeLocks() {
        engine.active.ended(run, locks.lease());
        locks.lease().close();
        locks.permit().ifPresent(HeldLease::close);
    }

    void throwIfStruck() {
        if (struck) {
            throw new InstanceDied(run.id().name());
        }
    }

    CompletableFuture<?> end() {
        strike();
        Firing firing = run.firing();
        firing.wasEvicted = true;
        firing.failure = new InstanceDied(run.id().name());
        engine.active.ended(run, locks.lease());
        Duration ttl = engine.records.stateOf(run.watch.latest()).ttl();
        // The lease's own clock is the real one. Just early, so that whoever looks after one ttl finds the lock free.
        engine.records.time.schedule(ttl.minusNanos(1), () -> {
            freeLocks();
            engine.timer.checkIn(Duration.ofNanos(1), run.id());
            engine.workers.pollNow(run.id());
        });
        firing.result.complete(details().event());
        engine.active.leave();
        return completedFuture(true);
    }
}
