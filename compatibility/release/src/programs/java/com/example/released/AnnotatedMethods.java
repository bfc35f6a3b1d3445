package com.example.released;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LossReason;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;

/** Uses the attributes of the two annotations that {@link KeysAndSteps} does not, and an override under {@code lock.jobs}. */
@EnableAutoConfiguration
@Import(AnnotatedMethods.Billing.class)
public class AnnotatedMethods {

    private static final CompletableFuture<JobRunEvent> FAILED_RUN = new CompletableFuture<>();

    @Retention(RetentionPolicy.RUNTIME)
    @SingleInstance(name = "composed")
    @interface ComposedJob {}

    static class Billing {
        private final LockContext context;

        Billing(LockContext context) {
            this.context = context;
        }

        @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
        @SingleInstance(
                name = "billing-run",
                ttl = "5s",
                maxRuntime = "2h",
                interruptOnLoss = false,
                reruns = 1,
                catchUpWithin = "1d")
        public void bill() throws Exception {
            CompletableFuture<LossReason> loss = new CompletableFuture<>();
            context.lease().onLoss(loss::complete);
            assertThat(loss.get(20, SECONDS)).isEqualTo(LossReason.MAX_HOLD);
        }

        @ComposedJob
        public String fail() {
            throw new IllegalStateException("declined");
        }

        @WithLock(name = "order:#{#id}", mode = LockMode.SHARED, maxWait = "50ms", ttl = "5s", interruptOnLoss = false)
        public String read(long id) {
            return context.lease().name();
        }

        @EventListener
        public void ended(JobRunEvent event) {
            if (event.outcome() == JobRunEvent.Outcome.FAILED) {
                FAILED_RUN.complete(event);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("lock.jobs.billing-run.max-runtime", "1s");
        try (ConfigurableApplicationContext context = SpringApplication.run(AnnotatedMethods.class, args)) {
            Billing billing = context.getBean(Billing.class);
            LockManager locks = context.getBean(LockManager.class);

            try (Lease reader = locks.tryAcquire(LockRequest.shared("order:1")).orElseThrow()) {
                assertThat(billing.read(1)).isEqualTo(reader.name());
            }
            try (Lease writer =
                    locks.tryAcquire(LockRequest.exclusive("order:1")).orElseThrow()) {
                assertThatThrownBy(() -> billing.read(1)).isInstanceOf(LockBusyException.class);
            }
            try (Lease rival =
                    locks.tryAcquire(LockRequest.exclusive("composed")).orElseThrow()) {
                assertThat(billing.fail()).as("a skipped call").isNull();
            }
            assertThatThrownBy(billing::fail).hasMessage("declined");
            assertThat(FAILED_RUN.get(20, SECONDS).failure().orElseThrow()).hasMessage("declined");
            billing.bill();
        }
    }
}
