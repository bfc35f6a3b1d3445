package dev.singleinstance.internal.job;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The jobs of this instance, by name. */
public final class Jobs {

    private static final Log log = LogFactory.getLog(Jobs.class);

    /** With the default shutdown time-out, this stays inside the 30 s that Kubernetes allows. */
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);

    private final ActiveRuns active = new ActiveRuns();
    private final Map<String, Job> byName = new ConcurrentHashMap<>();
    private final Services services;
    private final Patrol patrol;

    public Jobs(LeaseManager leases, StoreCalls calls, Timekeeper time, Duration maxSkew) {
        services = new Services(leases, calls, time, maxSkew, active, new CopyOnWriteArrayList<>());
        patrol = new Patrol(byName.values(), services);
    }

    public Job job(JobSettings settings) {
        Job known = byName.get(settings.request().name());
        return known != null ? known : declare(settings);
    }

    public Optional<Job> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    public List<Job> all() {
        return byName.values().stream().sorted(Comparator.comparing(Job::name)).toList();
    }

    public synchronized void addListener(JobListener listener) {
        services.listeners().add(listener);
        byName.values().forEach(listener::declared);
    }

    /** Ends the one grant that has this digest, if it still holds. The name need not be a job's. */
    public boolean forceRelease(String name, String digest) {
        Records records = new Records(name, services.calls());
        // The record first, or a peer could find the lock free and run the tick again. If the grant holds after the
        // record was read, the run that the record shows is that grant's.
        records.update(
                records.read(),
                record -> record.running().isPresent() && services.calls().isHeldBy(name, digest)
                        ? record.evicted(services.time().now())
                        : record);
        return services.calls().evict(name, digest);
    }

    /** To be called once Spring has scheduled the jobs, so that recovery knows their triggers. */
    public void startRecovery() {
        patrol.start();
    }

    public void open() {
        active.open();
    }

    public void refuseTicks() {
        active.refuseTicks();
    }

    /** Takes no new tick, waits for the runs while their leases are renewed, and then ends those leases. */
    public void drain(Duration timeout) {
        active.refuseTicks();
        try {
            if (active.awaitNone(timeout)) {
                return;
            }
            log.warn("Stopping the jobs that have outlasted lock.shutdown-timeout: " + active.cutShort());
            if (!active.awaitNone(TIME_TO_STOP)) {
                log.warn("These jobs have not stopped, so their locks are left to expire: " + active.names());
            }
        } catch (InterruptedException e) {
            active.cutShort();
            Thread.currentThread().interrupt();
        }
    }

    private synchronized Job declare(JobSettings settings) {
        Job job = byName.get(settings.request().name());
        if (job == null) {
            job = new Job(settings, services);
            byName.put(job.name(), job);
            for (JobListener listener : services.listeners()) {
                listener.declared(job);
            }
        }
        return job;
    }
}
