package com.example.released;

import static dev.singleinstance.CatchUp.EVERY;

import dev.singleinstance.JobKey;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.scheduling.annotation.Scheduled;

/** Jobs that every instance has, and that must bill each tick once whatever happens to the fleet. */
class SharedJobs {

    private final LockContext context;
    private final Billing billing;
    private final Path holds;

    SharedJobs(LockContext context, Billing billing, @Value("${app.holds}") String holds) {
        this.context = context;
        this.billing = billing;
        this.holds = Path.of(holds);
    }

    @Scheduled(cron = "* * * * * *", zone = "UTC")
    @SingleInstance(name = "whole", reruns = 2, catchUp = EVERY, catchUpWithin = "1h")
    public void whole() {
        billing.bill("whole", "-");
    }

    @Scheduled(cron = "* * * * * *", zone = "UTC")
    @SingleInstance(name = "sharded", shards = 3, reruns = 2, catchUp = EVERY, catchUpWithin = "1h")
    public void sharded() {
        billing.bill("sharded", billing.shard(), () -> waitWhileHeld("sharded"));
    }

    @SingleInstance(name = "keyed", reruns = 2, catchUp = EVERY, catchUpWithin = "1h")
    public void keyed(@JobKey String tenant) {
        billing.bill("keyed", tenant, () -> waitWhileHeld("keyed"));
    }

    /** Its past nights are run by hand. */
    @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
    @SingleInstance(name = "nightly")
    public void nightly() {
        billing.bill("nightly", "-");
    }

    private void waitWhileHeld(String job) {
        Path hold =
                holds.resolve(job + "-" + context.scheduledAt().orElseThrow().getEpochSecond());
        while (Files.exists(hold)) {
            context.lease().ensureHeld();
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
    }
}
