package com.example.released;

import static dev.singleinstance.CatchUp.EVERY;
import static java.util.concurrent.TimeUnit.DAYS;

import dev.singleinstance.JobHandle;
import dev.singleinstance.JobKey;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Four kinds of job, each twice. The one that this instance "leaves" pauses itself and throws between its steps, so its retry
 * waits in the store. The one that it "finishes" is the job that the previous instance has left.
 */
class UnfinishedJobs {

    /** The delay is so long that the only scheduled run is the one at start-up. */
    @Retention(RetentionPolicy.RUNTIME)
    @Scheduled(fixedDelay = 36_500, timeUnit = DAYS)
    @interface AtStartUp {}

    private final Billing billing;
    private final JobScheduler scheduler;
    private final String leaves;
    private final String finishes;

    UnfinishedJobs(
            Billing billing,
            JobScheduler scheduler,
            @Value("${app.leaves}") String leaves,
            @Value("${app.finishes}") String finishes) {
        this.billing = billing;
        this.scheduler = scheduler;
        this.leaves = leaves;
        this.finishes = finishes;
    }

    @AtStartUp
    @SingleInstance(name = "${app.leaves}-retry", retries = 1, retryDelay = "1s")
    public void leaveARetry() {
        String job = leaves + "-retry";
        billing.bill(job, "-", () -> pauseAndThrow(scheduler.job(job)));
    }

    @AtStartUp
    @SingleInstance(name = "${app.finishes}-retry", retries = 1, retryDelay = "1s")
    public void finishARetry() {
        billing.bill(finishes + "-retry", "-");
    }

    @Scheduled(cron = "* * * * * *", zone = "UTC")
    @SingleInstance(
            name = "${app.leaves}-backlog",
            retries = 1,
            retryDelay = "1s",
            catchUp = EVERY,
            catchUpWithin = "1h")
    public void leaveABacklog() {
        String job = leaves + "-backlog";
        billing.bill(job, "-", () -> pauseAndThrow(scheduler.job(job)));
    }

    @Scheduled(cron = "* * * * * *", zone = "UTC")
    @SingleInstance(
            name = "${app.finishes}-backlog",
            retries = 1,
            retryDelay = "1s",
            catchUp = EVERY,
            catchUpWithin = "1h")
    public void finishABacklog() {
        billing.bill(finishes + "-backlog", "-");
    }

    @AtStartUp
    @SingleInstance(name = "${app.leaves}-shard", shards = 3, retries = 1, retryDelay = "1s")
    public void leaveAShard() {
        String job = leaves + "-shard";
        billing.bill(job, billing.shard(), () -> {
            if (billing.shard().equals("1/3")) {
                pauseAndThrow(scheduler.job(job));
            }
        });
    }

    @AtStartUp
    @SingleInstance(name = "${app.finishes}-shard", shards = 3, retries = 1, retryDelay = "1s")
    public void finishAShard() {
        billing.bill(finishes + "-shard", billing.shard());
    }

    @SingleInstance(name = "${app.leaves}-key", retries = 1, retryDelay = "1s")
    public void leaveAKey(@JobKey String key) {
        String job = leaves + "-key";
        billing.bill(job, key, () -> pauseAndThrow(scheduler.job(job, key)));
    }

    @SingleInstance(name = "${app.finishes}-key", retries = 1, retryDelay = "1s")
    public void finishAKey(@JobKey String key) {
        billing.bill(finishes + "-key", key);
    }

    private static void pauseAndThrow(JobHandle job) {
        job.pause();
        throw new IllegalStateException("Declined: 100%\nof Zoë's | cards");
    }
}
