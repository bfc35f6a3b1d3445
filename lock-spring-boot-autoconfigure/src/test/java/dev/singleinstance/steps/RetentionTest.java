package dev.singleinstance.steps;

import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.ObserveAutoConfiguration;
import dev.singleinstance.members.ShiftedTime;
import dev.singleinstance.testing.Seen;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.event.EventListener;

/** A marker is kept for as long as its tick can start, and a tick is refused once its markers may be gone. */
class RetentionTest {

    /** Reports what its step returned or threw, and fails its first two attempts. */
    @ImportAutoConfiguration(ObserveAutoConfiguration.class)
    static class Reminders {
        @Autowired
        private JobSteps steps;

        @Autowired
        private LockContext context;

        @Autowired
        private Seen seen;

        private final Semaphore failures = new Semaphore(0);

        @SingleInstance(name = "remind", retries = 2, retryDelay = "${delay:1ms}")
        void remind(@JobKey String customer) {
            try {
                seen.add(steps.once("letter", () -> {}));
            } catch (IllegalStateException e) {
                seen.add(e);
                return;
            }
            if (context.attempt() < 3) {
                Billing.decline();
            }
        }

        @EventListener
        void ended(JobRunEvent event) {
            if (event.outcome() == JobRunEvent.Outcome.FAILED) {
                failures.release();
            }
        }

        boolean awaitFailure() throws InterruptedException {
            return failures.tryAcquire(20, TimeUnit.SECONDS);
        }
    }

    @AutoClose
    private Billing billing;

    private final Instant start = Instant.now();

    @Test
    void aCatchUpWindowMayBeLongerThanTheRetention() {
        billing = new Billing(Billing.newH2(), "within=62d").withInvoices();
        Instant old = start.minus(61, DAYS);

        billing.run(start, () -> billing.bill(1));
        billing.run(
                old, () -> assertThat(List.of(billing.bill(2), billing.bill(2))).containsExactly(true, false));

        assertThat(firstDeletion()).isAfter(start.plus(62, DAYS));
    }

    @Test
    void retriesMayComeLaterThanTheRetention() throws Exception {
        JobScheduler scheduler = start("delay=40d");
        scheduler.schedule("remind", "ada", JobSchedule.once(start));
        assertThat(billing.app.seen().next(1)).containsExactly(true);
        assertThat(firstDeletion()).isAfter(start.plus(80, DAYS));

        for (int days : List.of(41, 82)) {
            afterTheRunGoTo(days);
            assertThat(billing.app.seen().next(1)).containsExactly(false);
        }
    }

    @Test
    void aOneOffMayStartLaterThanTheRetentionAndBeRetried() {
        JobScheduler scheduler = start();
        scheduler.schedule("remind", "ada", JobSchedule.once(start.plus(1, DAYS)));

        billing.app.bean(ShiftedTime.class).set(start.plus(100, DAYS));

        assertThat(billing.app.seen().next(3)).containsExactly(true, false, false);
    }

    @Test
    void aRetryThatWasHeldUpUntilItsMarkersMayBeGoneIsRefused() throws Exception {
        JobScheduler scheduler = start("delay=1d");
        scheduler.schedule("remind", "ada", JobSchedule.once(start));
        assertThat(billing.app.seen().next(1)).containsExactly(true);
        afterTheRunGoTo(30);
        assertThat(billing.app.seen().next(1)).containsExactly(false);

        afterTheRunGoTo(38);

        assertThat(billing.app.seen().next(IllegalStateException.class)).hasMessageContaining("markers may be gone");
    }

    private JobScheduler start(String... properties) {
        billing = new Billing(Billing.newH2(), List.of(ShiftedTime.class, Reminders.class), properties);
        return billing.app.bean(JobScheduler.class);
    }

    private void afterTheRunGoTo(int days) throws InterruptedException {
        assertThat(billing.app.bean(Reminders.class).awaitFailure()).isTrue();
        billing.app.bean(ShiftedTime.class).set(start.plus(days, DAYS));
    }

    private Instant firstDeletion() {
        return Instant.ofEpochSecond(
                billing.jdbc.queryForObject("SELECT MIN(keep_until) FROM single_instance_step", Long.class));
    }
}
