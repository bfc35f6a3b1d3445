package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.job.Jobs;
import java.time.Duration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ApplicationContextEvent;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/** Lets running jobs finish when the context stops. The store stays open until the beans are destroyed. */
final class JobLifecycle implements SmartLifecycle, ApplicationListener<ApplicationContextEvent> {

    private final Jobs jobs;
    private final Duration timeout;
    private final ApplicationContext context;
    private volatile boolean running;

    JobLifecycle(Jobs jobs, Duration timeout, ApplicationContext context) {
        this.jobs = jobs;
        this.timeout = timeout;
        this.context = context;
    }

    @Override
    public void onApplicationEvent(ApplicationContextEvent event) {
        if (!event.getApplicationContext().equals(context)) {
            return;
        }
        if (event instanceof ContextRefreshedEvent) {
            jobs.startRecovery();
        } else if (event instanceof ContextClosedEvent) {
            // Ticks that are queued still fire after this event, and must be left to another instance.
            jobs.refuseTicks();
        }
    }

    @Override
    public void start() {
        jobs.open();
        running = true;
    }

    /** Blocks, so that Spring's time-out per phase cannot cut {@code lock.shutdown-timeout} short. */
    @Override
    public void stop() {
        running = false;
        jobs.drain(timeout);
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
}
