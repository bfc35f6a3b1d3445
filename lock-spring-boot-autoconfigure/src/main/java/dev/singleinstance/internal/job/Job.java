package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Decides each firing of one job: read the record, take the lock, write the tick. */
public final class Job {

    private static final Log log = LogFactory.getLog(Job.class);

    private final JobSettings settings;
    private final LeaseManager leases;
    private final Timekeeper time;
    private final Duration maxSkew;
    private final ActiveRuns active;
    private final Records records;
    private final SecondLooks looks;
    private final SkewWatch skew = new SkewWatch();

    Job(
            JobSettings settings,
            LeaseManager leases,
            StoreCalls calls,
            Timekeeper time,
            Duration maxSkew,
            ActiveRuns active) {
        this.active = active;
        this.settings = settings;
        this.leases = leases;
        this.time = time;
        this.maxSkew = maxSkew;
        this.records = new Records(name(), calls);
        this.looks = new SecondLooks(
                time,
                leases.ttlOf(settings.request()),
                records,
                (record, firing) -> active.takesTicks() && isDue(record, firing));
    }

    public String name() {
        return settings.request().name();
    }

    public JobSettings settings() {
        return settings;
    }

    /**
     * Starts a run, which the caller must finish, or skips the firing.
     *
     * @throws LockStoreException only for a direct call
     */
    public Optional<Run> start(Firing firing) {
        if (!active.enter(firing)) {
            // A context that starts again resumes its scheduler a moment before us.
            looks.once(firing);
            return skip(firing, "the application is shutting down");
        }
        Optional<Run> run = Optional.empty();
        try {
            run = readAndStart(firing);
            return run;
        } finally {
            if (run.isEmpty()) {
                active.leave();
            }
        }
    }

    private Optional<Run> readAndStart(Firing firing) {
        JobRecord record = null;
        try {
            record = records.read();
            return isDue(record, firing) ? lockAndStart(record, firing) : skip(firing, "its tick is taken");
        } catch (LockStoreException e) {
            if (firing.isDirect()) {
                throw e;
            }
            // Past the read, our own lock or tick may be in the store, where it keeps every peer from the tick.
            if (record != null || firing.isLookingAgain()) {
                looks.soon(firing);
            } else {
                looks.once(firing);
            }
            return skip(firing, "the store failed");
        }
    }

    private Optional<Run> lockAndStart(JobRecord record, Firing firing) {
        HeldLease lease = leases.acquire(settings.request()).orElse(null);
        if (lease == null) {
            if (record.showsAnotherRunning(firing)) {
                looks.behind(firing, record);
            } else {
                looks.soon(firing);
            }
            return skip(firing, "its lock is busy");
        }
        active.holds(lease, firing);
        Optional<Run> run = Optional.empty();
        try {
            run = writeTick(record, firing, lease)
                    .map(started -> new Run(firing, lease, started, records, active, time));
            return run.isPresent() ? run : skip(firing, "its tick is taken");
        } finally {
            if (run.isEmpty()) {
                lease.close();
                active.released(lease);
            }
        }
    }

    /** The record that shows the firing's run, or empty if the firing turns out not to be due. */
    private Optional<JobRecord> writeTick(JobRecord first, Firing firing, HeldLease lease) {
        for (JobRecord record = first; ; record = records.read()) {
            requireHeld(lease);
            // We hold the lock, so a run that the record shows in progress has lost its holder.
            boolean abandoned = record.showsAnotherRunning(firing);
            JobRecord settled = abandoned ? record.ended(Outcome.ABANDONED, time.now()) : record;
            boolean due = isDue(settled, firing);
            if (!due && !abandoned) {
                return Optional.empty();
            }
            Optional<JobRecord> written =
                    records.write(due ? settled.started(firing, leases.instance(), time.now()) : settled);
            if (written.isPresent()) {
                if (abandoned) {
                    log.warn("The last run of job " + quote(name()) + " was abandoned by its holder");
                }
                requireHeld(lease);
                return written.filter(stored -> due);
            }
        }
    }

    private void requireHeld(HeldLease lease) {
        if (!lease.isHeld()) {
            throw new LockStoreException("The lease on " + quote(name()) + " ended before the run could start", null);
        }
    }

    private boolean isDue(JobRecord record, Firing firing) {
        Instant now = time.now();
        Decision decision = Decision.of(record, firing, now, maxSkew);
        if (decision != Decision.AHEAD) {
            return decision == Decision.DUE;
        }
        boolean overridden = skew.overrides(record, firing);
        log.error("The record of job " + quote(name()) + " is at "
                + record.mark(firing.trigger()).orElseThrow()
                + " but this instance's clock is at " + now
                + ", further apart than lock.max-clock-skew: some clock is wrong. "
                + (overridden
                        ? "The record has stood still over three firings, so it is overridden."
                        : "The tick is skipped."));
        return overridden;
    }

    private Optional<Run> skip(Firing firing, String reason) {
        if (log.isDebugEnabled()) {
            log.debug("Job " + quote(name()) + " is skipped"
                    + firing.tick().map(tick -> " at " + tick).orElse("") + ": " + reason);
        }
        return Optional.empty();
    }
}
