package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.Lease;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.HeldLease;
import java.time.Duration;
import java.time.Instant;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** A started run: it holds the job's lock, and the record shows it in progress. */
public final class Run {

    private static final Duration RETRY = Duration.ofMillis(250);

    private final Firing firing;
    private final HeldLease lease;
    private final JobRecord started;
    private final Records records;
    private final ActiveRuns active;
    private final Timekeeper time;

    Run(Firing firing, HeldLease lease, JobRecord started, Records records, ActiveRuns active, Timekeeper time) {
        this.active = active;
        this.firing = firing;
        this.lease = lease;
        this.started = started;
        this.records = records;
        this.time = time;
    }

    public Lease lease() {
        return lease;
    }

    /** Writes the outcome, then releases. Throws nothing. */
    public void finish(@Nullable Throwable failure) {
        firing.attemptEnded(failure);
        Outcome outcome = lease.loss()
                .map(reason -> reason == LossReason.SHUTDOWN ? Outcome.ABANDONED : Outcome.LOST)
                .orElse(failure == null ? Outcome.SUCCEEDED : Outcome.FAILED);
        conclude(outcome, time.now());
    }

    /** Released without its outcome, a finished run would look abandoned. So the lease is kept while the write is retried. */
    private void conclude(Outcome outcome, Instant end) {
        try {
            JobRecord record = started;
            while (record.showsRunning(started)
                    && records.write(record.ended(outcome, end)).isEmpty()) {
                record = records.read();
            }
        } catch (LockStoreException e) {
            if (lease.isHeld()) {
                time.offloadAfter(RETRY, () -> conclude(outcome, end));
                return;
            }
        } catch (RuntimeException e) {
            LogFactory.getLog(Run.class).error("Could not write the outcome of job " + quote(lease.name()), e);
        }
        lease.close();
        active.released(lease);
        active.leave();
    }
}
