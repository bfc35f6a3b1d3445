package dev.singleinstance.test;

import static dev.singleinstance.JobRunEvent.Outcome.ABANDONED;
import static dev.singleinstance.JobRunEvent.Outcome.FAILED;
import static dev.singleinstance.JobRunEvent.Outcome.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Jobs inside the transaction of a {@code @DataJpaTest}. That annotation has another package on each Boot line. */
@Transactional
@AutoConfigureJobTester
abstract class InTransactionContract {

    @Entity(name = "Invoice")
    static class Invoice {
        @Id
        @GeneratedValue
        Long id;

        String account;
    }

    @Autowired
    JobTester jobs;

    @Autowired
    Shop.Script script;

    @Autowired
    JobScheduler scheduler;

    @Autowired
    JobSteps steps;

    @Autowired
    LockContext context;

    @Autowired
    EntityManager entities;

    @Autowired
    PlatformTransactionManager manager;

    @Autowired
    Clock clock;

    @BeforeEach
    void forgetCalls() {
        script.clear();
    }

    private void bill(String account) {
        Invoice invoice = new Invoice();
        invoice.account = account;
        entities.persist(invoice);
    }

    private List<String> billed() {
        return entities.createQuery("select i.account from Invoice i order by i.id", String.class)
                .getResultList();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFailedStepLeavesNeitherItsWorkNorItsMarker(boolean failsInATransactionalBean) {
        bill("by the test");
        Runnable failing = () -> {
            throw new IllegalStateException("from the test");
        };
        script.bodies.put("order", () -> {
            steps.once("a", () -> bill("a"));
            steps.once("b", () -> {
                bill("b" + context.attempt());
                if (context.attempt() == 1 && failsInATransactionalBean) {
                    new TransactionTemplate(manager).executeWithoutResult(joined -> failing.run());
                } else if (context.attempt() == 1) {
                    failing.run();
                }
            });
        });
        scheduler.schedule("report", "order", JobSchedule.once(clock.instant()));
        assertThat(scheduler.scheduleOf("report", "order")).isPresent();

        jobs.advance(Duration.ofMinutes(1));

        assertThat(jobs.runs("report"))
                .filteredOn(run -> run.key().equals(Optional.of("order")))
                .extracting(run -> run.event().outcome())
                .containsExactly(FAILED, SUCCEEDED);
        assertThat(billed()).containsExactly("by the test", "a", "b2");
    }

    @Test
    void aCrashBillsNobodyTwice() {
        script.bodies.put(
                "billing", () -> List.of("a", "b", "c").forEach(account -> steps.once(account, () -> bill(account))));
        jobs.crashNextRun("billing", 1);

        jobs.advanceTo(LocalDate.ofInstant(clock.instant().plus(Duration.ofHours(22)), ZoneOffset.UTC)
                .atTime(2, 1)
                .toInstant(ZoneOffset.UTC));

        assertThat(jobs.runs("billing"))
                .extracting(run -> run.event().outcome())
                .containsExactly(ABANDONED, SUCCEEDED);
        assertThat(billed()).containsExactly("a", "b", "c");
    }

    @Test
    void theClockStartsAtTheRealTime() {
        assertThat(clock.instant()).isCloseTo(Instant.now(), within(Duration.ofMinutes(1)));
    }
}
