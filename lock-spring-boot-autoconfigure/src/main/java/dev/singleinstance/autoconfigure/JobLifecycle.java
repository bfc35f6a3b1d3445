package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.run.JobEngine;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/** Lets running jobs finish when the context stops. The store stays open until the beans are destroyed. */
final class JobLifecycle implements SmartLifecycle, ApplicationListener<ContextRefreshedEvent> {

    private final JobEngine jobs;
    private final Duration timeout;
    private final Timekeeper time;
    private final ApplicationContext context;
    private volatile boolean running;
    private volatile @Nullable Long closedAt;
    private boolean drained;

    JobLifecycle(JobEngine jobs, Duration timeout, Timekeeper time, ApplicationContext context) {
        this.jobs = jobs;
        this.timeout = timeout;
        this.time = time;
        this.context = context;
    }

    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        if (event.getApplicationContext().equals(context)) {
            jobs.startRecovery();
            jobs.keys().warnOfKeysWithoutAJob();
        }
    }

    /** First, since other listeners can take long: one of Boot's closes the child contexts. */
    @EventListener
    @Order(Ordered.HIGHEST_PRECEDENCE)
    void onClose(ContextClosedEvent event) {
        if (event.getApplicationContext().equals(context)) {
            // Ticks that are queued still fire after this event, and must be left to another instance.
            jobs.refuseTicks();
            closedAt = time.nanoTime();
            // Earlier phases, such as the web server's graceful shutdown, may hold stop() back beyond the time-out.
            time.schedule(timeout, () -> time.offload(this::drain));
        }
    }

    @Override
    public synchronized void start() {
        jobs.checkOwners();
        jobs.open();
        drained = false;
        running = true;
    }

    /** Blocks, so that Spring's time-out per phase cannot cut {@code lock.shutdown-timeout} short. */
    @Override
    public void stop() {
        running = false;
        drain();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Just ahead of the schedulers, which would otherwise sit out their own time-out for the same jobs first. */
    @Override
    public int getPhase() {
        return ExecutorConfigurationSupport.DEFAULT_PHASE + 1;
    }

    /** Whoever comes second waits for the first. */
    private synchronized void drain() {
        if (!drained) {
            drained = true;
            Long since = closedAt;
            jobs.drain(since == null ? timeout : timeout.minusNanos(time.nanoTime() - since));
        }
    }
}
