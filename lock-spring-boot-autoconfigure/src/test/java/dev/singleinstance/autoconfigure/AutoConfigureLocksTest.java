package dev.singleinstance.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.doReturn;

import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;

/** A slice test, in an application whose store is out of the test's reach. */
@JsonTest(properties = {"lock.store=etcd", "billing.cron=-"})
@AutoConfigureLocks
@Import(AutoConfigureLocksTest.Billing.class)
@DirtiesContext
class AutoConfigureLocksTest {

    @SpringBootConfiguration
    @EnableAutoConfiguration
    @EnableScheduling
    static class Application {}

    static class Billing {
        @Autowired
        LockContext context;

        @Scheduled(cron = "${billing.cron:0 0 2 * * *}", zone = "UTC")
        @SingleInstance(name = "billing-run")
        Instant bill() {
            context.lease().ensureHeld();
            return context.scheduledAt().orElseThrow();
        }

        @WithLock(name = "order")
        void charge() {}
    }

    @Autowired
    Billing billing;

    @Autowired
    LockManager locks;

    @MockitoSpyBean
    LockContext context;

    @Test
    void aJobRunsUnderItsLockForAChosenTick() {
        Instant tick = Instant.parse("2030-01-31T02:00:00Z");
        doReturn(Optional.of(tick)).when(context).scheduledAt();

        assertThat(billing.bill()).isEqualTo(tick);
    }

    @Test
    void aLockThatTheTestHoldsIsBusy() {
        try (Lease held = locks.tryAcquire(LockRequest.exclusive("order")).orElseThrow()) {
            assertThatThrownBy(billing::charge).isInstanceOf(LockBusyException.class);
        }
    }
}
