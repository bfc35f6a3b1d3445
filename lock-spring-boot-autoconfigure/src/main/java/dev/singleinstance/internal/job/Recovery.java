package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.lease.HeldLease;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Looks after one job between its ticks: finds an abandoned run, and starts a rerun or a missed tick. All of it is
 * decided from the record. Every instance may try, since what it starts is a firing like any other.
 */
final class Recovery {

    private static final Log log = LogFactory.getLog(Recovery.class);

    /** A tick this young is not missed: its own firing is on the way. */
    private static final Duration TOO_YOUNG = Duration.ofSeconds(1);

    private final JobSettings settings;
    private final Schedule schedule;
    private final SecondLooks looks;
    private final Records records;
    private final Reporter reporter;
    private final Services services;
    private final Set<String> disagreements = new HashSet<>();
    private Optional<String> announced = Optional.empty();
    private long checkAt;

    Recovery(
            JobSettings settings,
            Schedule schedule,
            SecondLooks looks,
            Records records,
            Reporter reporter,
            Services services) {
        this.settings = settings;
        this.schedule = schedule;
        this.looks = looks;
        this.records = records;
        this.reporter = reporter;
        this.services = services;
        this.checkAt = services.time().nanoTime();
    }

    /** Reads the record once per ttl, however often it is called. */
    synchronized void checkIfDue() {
        long now = services.time().nanoTime();
        if (now - checkAt < 0) {
            return;
        }
        checkAt = now + services.leases().ttlOf(settings.request()).toNanos();
        JobRecord record = settle(compareSchedules(records.read()));
        // A newer tick that found the dead holder's lock in its way goes first.
        if (record.running().isEmpty() && !record.isPaused() && !looks.arePending()) {
            missedTick(record).or(() -> rerun(record)).ifPresent(Firing::dispatch);
        }
    }

    /** An instance writes its schedule when it starts up. If it later finds another, a live peer has written that. */
    private JobRecord compareSchedules(JobRecord record) {
        Optional<String> own = schedule.description();
        if (!own.equals(announced)) {
            JobRecord updated = records.update(
                    record,
                    current -> current.scheduled(schedule, services.time().now()));
            announced = own;
            return updated;
        }
        if (own.isPresent()
                && record.schedule()
                        .filter(other -> !other.equals(own.get()))
                        .filter(disagreements::add)
                        .isPresent()) {
            log.warn("Instances disagree on the schedule of job "
                    + quote(settings.request().name()) + ", and so make different ticks: this one has "
                    + quote(own.get()) + ", another " + quote(record.schedule().orElseThrow())
                    + ". Unless a deploy is under way, give them all the same schedule and an explicit zone.");
        }
        return record;
    }

    /** Only the lock can tell whether a run's holder lives. */
    private JobRecord settle(JobRecord first) {
        RecordedRun run = first.running().orElse(null);
        if (run == null || services.calls().isBusy(settings.request().name())) {
            return first;
        }
        // The run may have just ended, and taking its lock to find that out would turn away the next firing.
        JobRecord record = records.read();
        HeldLease lease = record.showsRunning(run)
                ? services.leases().acquire(settings.request()).orElse(null)
                : null;
        if (lease == null) {
            return record;
        }
        try (lease) {
            Optional<JobRecord> written =
                    records.write(record.foundWithoutHolder(services.time().now()), false);
            written.ifPresent(settled -> reporter.foundWithoutHolder(run));
            return written.orElse(record);
        }
    }

    private Optional<Firing> missedTick(JobRecord record) {
        if (settings.catchUpWithin().isZero() || !record.schedule().equals(schedule.description())) {
            return Optional.empty();
        }
        Instant now = services.time().now();
        return record.accountedUntil()
                .flatMap(accounted -> schedule.newestCronBetween(
                        Collections.max(List.of(accounted, now.minus(settings.catchUpWithin()))), now))
                .filter(firing -> firing.tick().orElseThrow().plus(TOO_YOUNG).isBefore(now))
                .map(Firing::asCatchUp);
    }

    private Optional<Firing> rerun(JobRecord record) {
        return record.abandoned().filter(run -> run.rerun() < settings.reruns()).flatMap(schedule::rerunOf);
    }
}
