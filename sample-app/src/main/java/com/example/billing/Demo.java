package com.example.billing;

import dev.singleinstance.JobSteps;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.time.Instant;
import java.time.ZoneId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;

/** Gives the recipes work and trouble, so that the dashboard has something to show. Not a recipe itself. */
@Configuration(proxyBeanMethods = false)
@Profile("demo")
class Demo {

    private static final Logger log = LoggerFactory.getLogger(Demo.class);

    private static final int FILES = 100;

    private final LockContext lock;
    private final Statements statements;
    private final SalesReport report;

    Demo(LockContext lock, Statements statements, SalesReport report) {
        this.lock = lock;
        this.statements = statements;
        this.report = report;
    }

    @EventListener(ApplicationReadyEvent.class)
    void subscribeTenants() {
        statements.subscribe("bakery", "*/5 * * * * *", ZoneId.of("Europe/Paris"));
        statements.subscribe("bookshop", "0 0 6 * * MON", ZoneId.of("Asia/Tokyo"));
        // demo.sql makes this one fail.
        statements.subscribe("corner-shop", "*/15 * * * * *", ZoneId.of("America/New_York"));
    }

    /** Every instance wants the report's lock all the time, so one holds it and the others wait. */
    @Scheduled(fixedDelay = 100)
    void publishReport() throws InterruptedException {
        try {
            report.publish(() -> {
                work(20_000);
                return "Sales up to " + Instant.now();
            });
        } catch (LockBusyException e) {
            log.debug("Still waiting for the sales report", e);
        }
    }

    /** Long enough to watch its progress, and to stop it or take its lock away by hand. */
    @Scheduled(fixedDelayString = "10s")
    @SingleInstance(name = "archive", ttl = "10s")
    void archive() {
        for (int file = 1; file <= FILES; file++) {
            work(1000);
            lock.progress(file, FILES);
        }
    }

    /** Each step takes a while, and one account cannot be billed in the first seconds of a tick. */
    @Bean
    static BeanPostProcessor slowAndUnreliableSteps(ObjectProvider<LockContext> lock) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (!(bean instanceof JobSteps steps)) {
                    return bean;
                }
                return (JobSteps) (step, action) -> steps.once(step, () -> {
                    work(400);
                    Instant tick = lock.getObject().scheduledAt().orElseThrow();
                    if (step.equals("account-3") && Instant.now().isBefore(tick.plusSeconds(4))) {
                        throw new IllegalStateException("The payment provider did not answer for account 3");
                    }
                    action.run();
                });
            }
        };
    }

    private static void work(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("The work was interrupted", e);
        }
    }
}
