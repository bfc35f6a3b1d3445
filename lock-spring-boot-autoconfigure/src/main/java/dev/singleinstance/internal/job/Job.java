package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.lease.HeldLease;
import java.time.Instant;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Decides each firing of one job: read the record, take the lock, write the tick. */
public final class Job {

    private static final Log log = LogFactory.getLog(Job.class);

    private final JobSettings settings;
    private final Services services;
    private final Schedule schedule = new Schedule();
    private final SkewWatch skew = new SkewWatch();
    private final Records records;
    private final Reporter reporter;
    private final SecondLooks looks;
    private final Recovery recovery;

    Job(JobSettings settings, Services services) {
        this.settings = settings;
        this.services = services;
        this.records = new Records(name(), services.calls());
        this.reporter = new Reporter(name(), services.leases().instance(), services.listeners());
        this.looks = new SecondLooks(
                services.time(),
                services.leases().ttlOf(settings.request()),
                records,
                (record, firing) -> services.active().takesTicks()
                        && objection(record, firing).isEmpty());
        this.recovery = new Recovery(settings, schedule, looks, records, reporter, services);
    }

    public String name() {
        return settings.request().name();
    }

    public JobSettings settings() {
        return settings;
    }

    public Schedule schedule() {
        return schedule;
    }

    /** In the whole fleet, as last read: the epoch if there has been none, and empty if that is not known yet. */
    public Optional<Instant> lastSuccess() {
        return records.lastSuccess();
    }

    /** Throws {@link IllegalStateException} for a record that cannot be read. */
    public JobRecord parse(Optional<String> stored) {
        return records.parse(stored);
    }

    public void setPaused(boolean paused) {
        records.update(
                records.read(), record -> record.paused(paused, services.time().now()));
    }

    /**
     * Starts a run, which the caller must finish, or skips the firing.
     *
     * @throws LockStoreException only for a direct call
     */
    public Optional<Run> start(Firing firing) {
        if (!services.active().enter(firing.isDirect())) {
            // A context that starts again resumes its scheduler a moment before us.
            looks.once(firing);
            return skip(firing, Outcome.SKIPPED_SHUTDOWN);
        }
        Optional<Run> run = Optional.empty();
        try {
            run = readAndStart(firing);
            return run;
        } finally {
            if (run.isEmpty()) {
                services.active().leave();
            }
        }
    }

    Recovery recovery() {
        return recovery;
    }

    private Optional<Run> readAndStart(Firing firing) {
        JobRecord record = null;
        try {
            record = records.read();
            Optional<Outcome> objection = objection(record, firing);
            return objection.isPresent() ? skip(firing, objection.get()) : lockAndStart(record, firing);
        } catch (LockStoreException | IllegalStateException e) {
            reporter.skipped(firing, Outcome.STORE_FAILURE, e);
            if (firing.isDirect() || e instanceof IllegalStateException) {
                throw e;
            }
            // Past the read, our own lock or tick may be in the store, where it keeps every peer from the tick.
            if (record != null || firing.isLookingAgain()) {
                looks.soon(firing);
            } else {
                looks.once(firing);
            }
            return Optional.empty();
        }
    }

    private Optional<Run> lockAndStart(JobRecord record, Firing firing) {
        HeldLease lease = services.leases().acquire(settings.request()).orElse(null);
        if (lease == null) {
            record.runningOtherThan(firing).ifPresentOrElse(run -> looks.behind(firing, run), () -> looks.soon(firing));
            return skip(firing, Outcome.SKIPPED_BUSY);
        }
        services.active().holds(lease, firing);
        Optional<Run> run = Optional.empty();
        try {
            run = writeTick(record, firing, lease);
            return run;
        } finally {
            if (run.isEmpty()) {
                lease.close();
                services.active().released(lease);
            }
        }
    }

    private Optional<Run> writeTick(JobRecord first, Firing firing, HeldLease lease) {
        for (JobRecord record = first; ; record = records.read()) {
            requireHeld(lease);
            Instant now = services.time().now();
            // We hold the lock, so a run that the record shows in progress has lost its holder.
            Optional<RecordedRun> orphan = record.runningOtherThan(firing);
            JobRecord settled = orphan.isPresent() ? record.foundWithoutHolder(now) : record;
            Optional<Outcome> objection = objection(settled, firing);
            if (objection.isPresent() && orphan.isEmpty()) {
                return skip(firing, objection.get());
            }
            Optional<JobRecord> written = objection.isPresent()
                    ? records.write(settled, false)
                    : records.write(
                            settled.scheduled(schedule, now)
                                    .started(firing, services.leases().instance(), now),
                            true);
            if (written.isPresent()) {
                orphan.ifPresent(reporter::foundWithoutHolder);
                if (objection.isPresent()) {
                    return skip(firing, objection.get());
                }
                requireHeld(lease);
                reporter.started(firing, now);
                return Optional.of(new Run(firing, lease, written.get(), records, reporter, services));
            }
        }
    }

    private void requireHeld(HeldLease lease) {
        if (!lease.isHeld()) {
            throw new LockStoreException("The lease on " + quote(name()) + " ended before the run could start", null);
        }
    }

    /** Why the firing may not run; empty if it is due. */
    private Optional<Outcome> objection(JobRecord record, Firing firing) {
        Instant now = services.time().now();
        return switch (Decision.of(record, firing, now, services.maxSkew())) {
            case DUE -> Optional.empty();
            case TAKEN -> Optional.of(Outcome.SKIPPED_TAKEN);
            case PAUSED -> Optional.of(Outcome.SKIPPED_PAUSED);
            case AHEAD -> {
                boolean overridden = skew.overrides(record, firing);
                log.error("The record of job " + quote(name()) + " is at "
                        + record.mark(firing.trigger()).orElseThrow()
                        + " but this instance's clock is at " + now
                        + ", further apart than lock.max-clock-skew: some clock is wrong. "
                        + (overridden
                                ? "The record has stood still over three firings, so it is overridden."
                                : "The tick is skipped."));
                yield overridden ? Optional.empty() : Optional.of(Outcome.SKIPPED_CLOCK);
            }
        };
    }

    private Optional<Run> skip(Firing firing, Outcome reason) {
        reporter.skipped(firing, reason, null);
        return Optional.empty();
    }
}
