package dev.singleinstance.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.SingleInstance;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** Two tests in one context, which run the same tick. */
@SpringJUnitConfig(FreshMarkersTest.Billing.class)
@ImportAutoConfiguration({DataSourceAutoConfiguration.class, DataSourceTransactionManagerAutoConfiguration.class})
@AutoConfigureLocks
@DirtiesContext
class FreshMarkersTest {

    static class Billing {
        @Autowired
        JobSteps steps;

        private final AtomicInteger billed = new AtomicInteger();

        @Scheduled(cron = "0 0 0 * * *", zone = "UTC")
        @SingleInstance(name = "billing")
        void bill() {
            steps.once("account", billed::incrementAndGet);
        }

        int takeBilled() {
            return billed.getAndSet(0);
        }
    }

    @Autowired
    Billing billing;

    @Autowired
    JobScheduler scheduler;

    @RepeatedTest(2)
    void aStepIsDoneOnceInEachTest() {
        Instant midnight = Instant.now().truncatedTo(ChronoUnit.DAYS);

        scheduler.job("billing").runTick(midnight).join();
        scheduler.job("billing").runTick(midnight).join();

        assertThat(billing.takeBilled()).isOne();
    }
}
