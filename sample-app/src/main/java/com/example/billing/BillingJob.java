package com.example.billing;

import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class BillingJob {

    private static final Logger log = LoggerFactory.getLogger(BillingJob.class);

    private static final int CUSTOMERS = 20;

    private final LockContext lock;

    BillingJob(LockContext lock) {
        this.lock = lock;
    }

    @Scheduled(cron = "*/3 * * * * *")
    @SingleInstance(name = "billing-run")
    void bill() throws InterruptedException {
        // A run that an operator asked for has no tick.
        String reason = lock.scheduledAt().map(Instant::toString).orElse("an operator");
        log.info("billing-run started for {}", reason);
        for (int customer = 0; customer < CUSTOMERS; customer++) {
            // After a long pause in this process, another instance may hold the lock by now.
            lock.lease().ensureHeld();
            sendInvoice();
        }
        log.info("billing-run sent {} invoices", CUSTOMERS);
    }

    private void sendInvoice() throws InterruptedException {
        Thread.sleep(100); // Stands in for real work.
    }
}
