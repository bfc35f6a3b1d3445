package com.example.billing;

import dev.singleinstance.SingleInstance;
import java.util.concurrent.CountDownLatch;
import org.springframework.scheduling.annotation.Scheduled;

/** Jobs that only tests have. No two test classes act on the same one. */
class TestJobs {

    static final String MARKUP = "<img src=x onerror=alert(1)> & \"co\"?";

    @Scheduled(cron = "* * * * * *")
    @SingleInstance(name = "quick")
    void quick() {}

    @SingleInstance(name = "stuck", ttl = "3s")
    void stuck() throws InterruptedException {
        new CountDownLatch(1).await();
    }

    @Scheduled(cron = "* * * * * *")
    @SingleInstance(name = MARKUP)
    void markup() {}
}
