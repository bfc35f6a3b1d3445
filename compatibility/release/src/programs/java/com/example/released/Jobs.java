package com.example.released;

import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.annotation.Scheduled;

class Jobs {

    private final LockContext context;
    private final Journal journal;

    Jobs(LockContext context, Journal journal) {
        this.context = context;
        this.journal = journal;
    }

    @Scheduled(cron = "* * * * * *", zone = "UTC")
    @SingleInstance(name = "cron")
    public void cron() {
        started();
    }

    @Scheduled(fixedRate = 1000)
    @SingleInstance(name = "rate")
    public void rate() {
        started();
    }

    @Scheduled(cron = "* * * * * *", zone = "UTC")
    @SingleInstance(name = "pausable")
    public void pausable() {
        started();
    }

    @SingleInstance(name = "manual")
    public void manual() {
        started();
    }

    /** Runs until this JVM is killed. The rate is so slow that the only tick is the one at start-up. */
    @Scheduled(fixedRate = 36_500, timeUnit = TimeUnit.DAYS)
    @SingleInstance(name = "${app.leaves}", reruns = 2)
    public void hang() throws InterruptedException {
        started();
        new CountDownLatch(1).await();
    }

    /** The same job as another instance's {@link #hang}, but here it ends. */
    @Scheduled(fixedRate = 36_500, timeUnit = TimeUnit.DAYS)
    @SingleInstance(name = "${app.finishes}", reruns = 2)
    public void finish() {
        started();
    }

    private void started() {
        journal.write(
                "started",
                context.lease().name(),
                context.scheduledAt().map(Object::toString).orElse("-"));
    }
}
