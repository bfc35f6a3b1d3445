package dev.singleinstance.steps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockLostException;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.autoconfigure.JobAutoConfiguration;
import dev.singleinstance.autoconfigure.LockAutoConfiguration;
import dev.singleinstance.autoconfigure.StepsAutoConfiguration;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestApp;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;

/** The rules of steps that no database changes, on H2. */
class StepRulesTest {

    static class Callers {
        @Autowired
        private JobSteps steps;

        @Scheduled(cron = "0 0 0 29 2 *")
        @SingleInstance(name = "nightly")
        void nightly() {
            steps.once("a", Billing::decline);
        }

        @SingleInstance(name = "reactive")
        Mono<Boolean> reactive() {
            return Mono.just(steps.once("a", Billing::decline));
        }

        @WithLock(name = "accounts")
        void locked(Runnable body) {
            body.run();
        }
    }

    static class WithoutATick {
        @Autowired
        private JobSteps steps;

        private final List<Boolean> done = new CopyOnWriteArrayList<>();

        @Scheduled(fixedDelayString = "1h")
        @SingleInstance(name = "poll", retries = 1, retryDelay = "1ms")
        void poll() {
            done.add(steps.once("a", () -> {}));
            if (done.size() == 1) {
                Billing.decline();
            }
        }

        List<Boolean> done() {
            return done;
        }
    }

    static class TwoManagers {
        @Bean
        JdbcTransactionManager orders() {
            return new JdbcTransactionManager(new DriverManagerDataSource(Billing.newH2()));
        }

        @Bean
        JdbcTransactionManager invoices(DataSource dataSource) {
            return new JdbcTransactionManager(dataSource);
        }
    }

    private final String url = Billing.newH2();
    private final Instant tick = Instant.now().minusSeconds(60);
    private final List<Billing> started = new ArrayList<>();

    @AfterEach
    void stop() {
        started.forEach(Billing::close);
    }

    private Billing start(List<Class<?>> beans, String... properties) {
        Billing billing = new Billing(url, beans, properties);
        started.add(billing);
        return started.size() == 1 ? billing.withInvoices() : billing;
    }

    @Test
    void aStepBelongsToItsPrefixJobAndTick() {
        Billing one = start(List.of(Callers.class), "lock.jdbc.initialize-schema=embedded");
        Billing staging = start(List.of(), "lock.key-prefix=staging:");

        one.run(tick, () -> one.bill(1));
        one.run(
                tick,
                () -> one.app
                        .bean(Callers.class)
                        .locked(() -> assertThat(one.bill(1)).isFalse()));
        one.run(tick.plusMillis(1), () -> one.bill(1));
        one.run("other", tick, () -> one.bill(1));
        staging.run(tick, () -> staging.bill(1));

        assertThat(one.invoices()).hasSize(4);
    }

    @Test
    void aMarkerIsStoredAsTheManualSays() throws Exception {
        Billing one = start(List.of(ManualTime.class), "lock.key-prefix=50%:");

        one.run(ManualTime.START.minusSeconds(1), () -> one.steps.once("é", () -> {}));

        Map<String, Object> row = one.jdbc.queryForMap("SELECT * FROM single_instance_step");
        assertThat(row.get("tick_id"))
                .isEqualTo(MessageDigest.getInstance("SHA-256")
                        .digest("50%25:\nbilling\n\n1893455999000".getBytes(UTF_8)));
        assertThat(row.get("step")).isEqualTo("é".getBytes(UTF_8));
        assertThat(row.get("keep_until"))
                .isEqualTo(Instant.parse("2030-02-05T01:00:00Z").getEpochSecond());
    }

    @Test
    void aRunWithoutATickSharesItsStepsWithItsRetryOnly() {
        Billing one = start(List.of(WithoutATick.class));
        List<Boolean> done = one.app.bean(WithoutATick.class).done();

        await().until(() -> done.size() == 2 && one.app.isFree("poll"));
        one.app.bean(WithoutATick.class).poll();

        assertThat(done).containsExactly(true, false, true);
    }

    @Test
    void eachDirectCallOfAJobWithoutTicksHasFreshSteps() {
        Billing one = start(List.of());

        one.app
                .bean(Billing.Methods.class)
                .bill(() -> assertThat(List.of(one.bill(1), one.bill(1))).containsExactly(true, false));
        one.app.bean(Billing.Methods.class).bill(() -> one.bill(1));

        assertThat(one.invoices()).hasSize(2);
    }

    @Test
    void aCallThatCannotBeSafeIsRefused() {
        Billing one = start(List.of(Callers.class));
        Callers callers = one.app.bean(Callers.class);

        assertThatThrownBy(callers::nightly).hasMessageContainingAll("'nightly'", "runTick");
        assertThatThrownBy(() -> one.bill(1)).hasMessageContaining("only on the thread that runs a @SingleInstance");
        assertThatThrownBy(() -> callers.locked(() -> one.bill(1))).hasMessageContaining("@SingleInstance");
        assertThatThrownBy(() -> callers.reactive().block()).hasMessageContaining("not in a reactive");
        assertThatThrownBy(() -> one.steps.once("a".repeat(513), () -> {})).hasMessageContaining("at most 512");
        assertThatThrownBy(() -> one.steps.once("\ud83d", () -> {})).hasMessageContaining("surrogate");
        assertThat(one.invoices()).isEmpty();
    }

    @Test
    void aTickOlderThanTheRetentionIsRefusedEvenIfItAgesWhileTheStepBegins() {
        Billing one = start(List.of(ManualTime.class), "lock.steps.retention=10s");
        ManualTime time = one.app.bean(ManualTime.class);

        assertThatThrownBy(() -> one.run(time.now().minusSeconds(11), () -> one.bill(1)))
                .hasMessageContaining("lock.steps.retention");
        assertThatThrownBy(() -> one.run(time.now().minusSeconds(9), () -> {
                    one.bill(2);
                    onBegin(one, () -> time.jump(2_000));
                    one.bill(3);
                }))
                .hasMessageContaining("lock.steps.retention");

        assertThat(one.invoices()).containsExactly(2L);
    }

    @Test
    void aClockThatIsYearsAheadDeletesNoLiveMarker() {
        Billing one = start(List.of());
        Billing ahead = start(List.of(ManualTime.class));
        ManualTime time = ahead.app.bean(ManualTime.class);
        time.jump(Duration.ofDays(36_500).toMillis());
        one.run(tick, () -> one.bill(1));
        one.jdbc.update("INSERT INTO single_instance_step VALUES (?, ?, 0)", new byte[32], new byte[1]);

        ahead.run(time.now(), () -> ahead.bill(2));

        assertThat(one.markers()).isEqualTo(2);
    }

    @Test
    void aLossRollsTheStepBackAndStopsTheNext() {
        Billing one = start(List.of(ManualTime.class));
        ManualTime time = one.app.bean(ManualTime.class);

        one.run(time.now(), () -> {
            assertThatThrownBy(() -> one.bill(1, () -> time.jump(60_000))).isInstanceOf(LockLostException.class);
            assertThatThrownBy(() -> one.bill(2)).isInstanceOf(LockLostException.class);
        });

        assertThat(one.invoices()).isEmpty();
        assertThat(one.markers()).isZero();
    }

    @Test
    void aStepThatThrowsMarksAJoinedTransactionWhateverTheManagerIsSetTo() {
        Billing one = start(List.of());
        one.app.bean(JdbcTransactionManager.class).setGlobalRollbackOnParticipationFailure(false);

        assertThatThrownBy(() -> one.run(
                        tick,
                        () -> one.transaction(() -> assertThatThrownBy(() -> one.bill(1, Billing::decline))
                                .hasMessage("declined"))))
                .isInstanceOf(UnexpectedRollbackException.class);

        assertThat(one.markers()).isZero();
    }

    @Test
    void noStepRunsInATransactionThatCannotCommit() {
        Billing one = start(List.of());

        one.run(
                tick,
                () -> one.transactions().executeWithoutResult(status -> {
                    assertThatThrownBy(() -> one.bill(1, Billing::decline)).hasMessage("declined");
                    assertThatThrownBy(() ->
                                    one.steps.once("next", () -> one.jdbc.execute("CREATE TABLE commits (n INT)")))
                            .isInstanceOf(UnexpectedRollbackException.class);
                    status.setRollbackOnly();
                }));

        assertThat(one.invoices()).isEmpty();
    }

    @Test
    void aStepInACallbackAfterACommitGetsATransactionOfItsOwn() {
        Billing one = start(List.of(), "spring.datasource.hikari.auto-commit=false");
        TransactionSynchronization callback = new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                one.bill(1);
            }

            @Override
            public void afterCompletion(int status) {
                one.bill(2);
            }
        };

        one.run(tick, () -> one.transaction(() -> TransactionSynchronizationManager.registerSynchronization(callback)));

        assertThat(one.invoices()).containsExactly(1L, 2L);
    }

    @Test
    void aStepInACallbackAfterARefusedCommitGetsATransactionOfItsOwn() {
        Billing one = start(List.of(), "spring.datasource.hikari.auto-commit=false");
        TransactionSynchronization callback = new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                Billing.decline();
            }

            @Override
            public void afterCompletion(int status) {
                one.bill(1);
            }
        };

        one.run(
                tick,
                () -> assertThatThrownBy(() -> one.transaction(
                                () -> TransactionSynchronizationManager.registerSynchronization(callback)))
                        .hasMessage("declined"));

        assertThat(one.invoices()).containsExactly(1L);
    }

    @Test
    void creatingTheTableLeavesTheEntitiesOfOpenInViewManaged() {
        Billing one = start(List.of(StepsContract.Jpa.class));
        one.insert(7);
        EntityManagerFactory factory = one.app.bean(EntityManagerFactory.class);
        try (EntityManager session = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(session));
            StepsContract.Invoice loaded = session.find(StepsContract.Invoice.class, 7L);

            one.run(tick, () -> one.bill(1));

            assertThat(session.contains(loaded)).isTrue();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }

    @Test
    void oneConnectionIsEnoughToCreateTheTableDoAStepAndDeleteOldMarkers() {
        Billing one = start(List.of(ManualTime.class), "spring.datasource.hikari.maximum-pool-size=1");
        ManualTime time = one.app.bean(ManualTime.class);
        one.run(time.now(), () -> one.bill(1));
        one.jdbc.update(
                "INSERT INTO single_instance_step SELECT ?, CAST(X AS BINARY(8)), 0 FROM SYSTEM_RANGE(1, 10100)",
                (Object) new byte[32]);
        time.jump(Duration.ofHours(1).toMillis());

        one.run(time.now(), () -> {
            one.transaction(() -> one.bill(1));
            assertThat(one.markers()).isEqualTo(102);
            one.bill(2);
        });

        assertThat(one.markers()).isEqualTo(3);
    }

    @Test
    void anApplicationThatNeverCallsItNeverConnects() {
        try (Billing idle = new Billing(url)) {
            idle.run(tick, () -> {});

            assertThat(idle.app.bean(HikariDataSource.class).getHikariPoolMXBean())
                    .isNull();
        }
    }

    @Test
    void amongSeveralManagersOneMustBeNamedButOnlyIfStepsAreUsed() {
        try (TestApp app =
                new TestApp().with("spring.datasource.url=" + url).start(Billing.Database.class, TwoManagers.class)) {
            assertThatThrownBy(() -> app.bean(JobSteps.class))
                    .rootCause()
                    .hasMessageContainingAll("lock.steps.transaction-manager", "orders", "invoices");
        }
        assertThatThrownBy(() -> new Billing(
                        url, List.of(TwoManagers.class, Callers.class), "lock.steps.transaction-manager=typo"))
                .rootCause()
                .hasMessageContainingAll("lock.steps.transaction-manager", "'typo'", "invoices");

        try (Billing named =
                new Billing(url, List.of(TwoManagers.class), "lock.steps.transaction-manager= invoices ")) {
            named.run(tick, () -> named.steps.once("a", () -> {}));
            assertThat(named.markers()).isEqualTo(1);
        }
    }

    @Test
    void withoutADatabaseThereIsNoBeanAndABadRetentionStillStopsTheStart() {
        ApplicationContextRunner runner = new ApplicationContextRunner()
                .withPropertyValues("lock.store=memory")
                .withConfiguration(AutoConfigurations.of(
                        LockAutoConfiguration.class, JobAutoConfiguration.class, StepsAutoConfiguration.class));

        runner.run(context -> assertThat(context).doesNotHaveBean(JobSteps.class));
        runner.withClassLoader(new FilteredClassLoader("org.springframework.jdbc"))
                .withBean(DataSource.class, () -> new DriverManagerDataSource(url))
                .withUserConfiguration(TwoManagers.class)
                .run(context -> assertThat(context).doesNotHaveBean(JobSteps.class));
        runner.withPropertyValues("lock.steps.retention=35")
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("lock.steps.retention", "no unit"));
    }

    private static void onBegin(Billing billing, Runnable action) {
        billing.app.bean(JdbcTransactionManager.class).addListener(new TransactionExecutionListener() {
            @Override
            public void beforeBegin(TransactionExecution transaction) {
                action.run();
            }
        });
    }
}
