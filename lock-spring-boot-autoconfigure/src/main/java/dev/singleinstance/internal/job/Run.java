package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.Lease;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.lease.HeldLease;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** A started run: it holds the job's lock, and the record shows it in progress. */
public final class Run {

    private static final Log log = LogFactory.getLog(Run.class);
    private static final Duration RETRY = Duration.ofMillis(250);

    private final Firing firing;
    private final HeldLease lease;
    private final JobRecord started;
    private final Records records;
    private final Reporter reporter;
    private final Services services;
    private final long startedAt;

    Run(Firing firing, HeldLease lease, JobRecord started, Records records, Reporter reporter, Services services) {
        this.firing = firing;
        this.lease = lease;
        this.started = started;
        this.records = records;
        this.reporter = reporter;
        this.services = services;
        this.startedAt = services.time().nanoTime();
        lease.onLoss(reason -> {
            if (reason == LossReason.MAX_HOLD) {
                // A hung method may never return, and its run must not pass for abandoned and be started again.
                keepTrying(Outcome.LOST, services.time().now());
            }
        });
    }

    public Lease lease() {
        return lease;
    }

    /** Writes the outcome, then releases. Throws nothing. */
    public void finish(@Nullable Throwable failure) {
        firing.attemptEnded(failure);
        Optional<LossReason> loss = lease.loss();
        if (loss.equals(Optional.of(LossReason.SHUTDOWN))) {
            // Left without an outcome, it is reported as abandoned by an instance that will live to be heard.
            release();
            return;
        }
        Outcome outcome = loss.isPresent() ? Outcome.LOST : failure == null ? Outcome.SUCCEEDED : Outcome.FAILED;
        Duration duration = Duration.ofNanos(services.time().nanoTime() - startedAt);
        conclude(outcome, services.time().now());
        reporter.finished(firing, outcome, duration, failure);
    }

    /** Released without its outcome, a finished run would look abandoned. So the lease is kept while the write is retried. */
    private void conclude(Outcome outcome, Instant end) {
        boolean written = write(outcome, end);
        if (!written && lease.isHeld()) {
            services.time().offloadAfter(RETRY, () -> conclude(outcome, end));
            return;
        }
        release();
        if (!written && outcome != Outcome.LOST) {
            services.time().offload(() -> keepTrying(outcome, end));
        }
    }

    /** Without the lease, this races a peer that finds the run abandoned. */
    private void keepTrying(Outcome outcome, Instant end) {
        if (!write(outcome, end)) {
            services.time().offloadAfter(RETRY, () -> keepTrying(outcome, end));
        }
    }

    /** False if it is worth another try. */
    private boolean write(Outcome outcome, Instant end) {
        RecordedRun ours = started.newest().orElseThrow();
        try {
            records.update(started, record -> record.showsRunning(ours) ? record.ended(outcome, end) : record);
        } catch (LockStoreException e) {
            return false;
        } catch (RuntimeException e) {
            log.error("Could not write the outcome of job " + quote(lease.name()), e);
        }
        return true;
    }

    private void release() {
        lease.close();
        services.active().released(lease);
        services.active().leave();
    }
}
