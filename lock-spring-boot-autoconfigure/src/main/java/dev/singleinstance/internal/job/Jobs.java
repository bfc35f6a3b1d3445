package dev.singleinstance.internal.job;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The jobs of this instance, by name. */
public final class Jobs {

    private static final Log log = LogFactory.getLog(Jobs.class);

    /** With the default shutdown time-out, this stays inside the 30 s that Kubernetes allows. */
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);

    private final ActiveRuns active = new ActiveRuns();
    private final LeaseManager leases;
    private final StoreCalls calls;
    private final Timekeeper time;
    private final Duration maxSkew;
    private final Map<String, Job> byName = new ConcurrentHashMap<>();

    public Jobs(LeaseManager leases, StoreCalls calls, Timekeeper time, Duration maxSkew) {
        this.leases = leases;
        this.calls = calls;
        this.time = time;
        this.maxSkew = maxSkew;
    }

    public Job job(JobSettings settings) {
        return byName.computeIfAbsent(
                settings.request().name(), name -> new Job(settings, leases, calls, time, maxSkew, active));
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
}
