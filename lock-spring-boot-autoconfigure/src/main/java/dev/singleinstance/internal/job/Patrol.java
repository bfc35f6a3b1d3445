package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.LockStoreException;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Gives each job its turn at recovery, one after another, so that a thousand jobs or an outage still take one thread. */
final class Patrol {

    private static final Log log = LogFactory.getLog(Patrol.class);
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final Collection<Job> jobs;
    private final Services services;
    private final AtomicBoolean started = new AtomicBoolean();

    Patrol(Collection<Job> jobs, Services services) {
        this.jobs = jobs;
        this.services = services;
    }

    void start() {
        if (started.compareAndSet(false, true)) {
            services.time().offload(this::round);
        }
    }

    private void round() {
        try {
            jobs.forEach(this::visit);
        } finally {
            services.time().offloadAfter(PAUSE, this::round);
        }
    }

    private void visit(Job job) {
        // As an active run, so that shutdown waits for a lock that recovery has taken.
        if (!services.active().enter(false)) {
            return;
        }
        try {
            job.recovery().checkIfDue();
        } catch (LockStoreException e) {
            log.debug("Recovery waits for the store", e);
        } catch (RuntimeException e) {
            log.error("Could not look after job " + quote(job.name()), e);
        } finally {
            services.active().leave();
        }
    }
}
