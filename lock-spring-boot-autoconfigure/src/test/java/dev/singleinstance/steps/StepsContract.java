package dev.singleinstance.steps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.steps.Tenants.Tenant;
import dev.singleinstance.testing.Threads;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What steps do on every database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StepsContract {

    @Entity(name = "invoice")
    static class Invoice {
        @Id
        long account;
    }

    static class Jpa {
        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(
                DataSource dataSource, @Value("${dialect:}") String dialect) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(dataSource);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            // With tenants, no database is in reach at start-up.
            factory.setJpaPropertyMap(
                    dialect.isEmpty()
                            ? Map.of()
                            : Map.of(
                                    "hibernate.dialect",
                                    dialect,
                                    "hibernate.boot.allow_jdbc_metadata_access",
                                    "false"));
            factory.setManagedTypes(PersistenceManagedTypes.of(Invoice.class.getName()));
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    /** Under which transaction manager a step runs, and whether in its own transaction or in its caller's. */
    enum Way {
        JDBC_OWN,
        JDBC_JOINED,
        JPA_OWN,
        JPA_JOINED;

        boolean isJpa() {
            return name().startsWith("JPA");
        }

        void around(Billing billing, Runnable steps) {
            if (name().endsWith("JOINED")) {
                billing.transaction(steps);
            } else {
                steps.run();
            }
        }
    }

    private final Instant tick = Instant.now().minusSeconds(60);
    private final List<Billing> started = new ArrayList<>();
    private String url;
    private Billing one;
    private Billing two;
    private Billing three;
    private Billing jpa;

    abstract String newDatabase();

    /** Counts the statements that wait for a marker. */
    abstract String stepsUnderWay();

    @BeforeAll
    void start() {
        url = newDatabase();
        one = start(url).withInvoices();
        two = start(url);
        three = start(url);
        jpa = new Billing(url, List.of(Jpa.class));
        started.add(jpa);
        one.jdbc.execute("CREATE TABLE staging (n BIGINT)");
        one.jdbc.execute("CREATE TABLE counter (id BIGINT PRIMARY KEY, n BIGINT)");
        one.jdbc.execute("INSERT INTO counter VALUES (1, 0), (2, 0)");
        one.run(tick, () -> one.bill(0));
    }

    @BeforeEach
    void empty() {
        one.jdbc.update("DELETE FROM invoice");
        one.jdbc.update("DELETE FROM single_instance_step");
    }

    @AfterAll
    void stop() {
        started.forEach(Billing::close);
    }

    private Billing start(String database, String... properties) {
        started.add(new Billing(database, properties));
        return started.get(started.size() - 1);
    }

    @Test
    void aStepThatThrowsLeavesNothingAndARerunResumesThere() {
        assertThatThrownBy(() -> one.run(tick, () -> {
                    assertThat(one.bill(1)).isTrue();
                    assertThat(one.bill(1)).isFalse();
                    one.bill(2, Billing::decline);
                }))
                .isInstanceOf(ArithmeticException.class);
        assertThat(one.invoices()).containsExactly(1L);
        assertThat(one.markers()).isEqualTo(1);

        two.run(tick, () -> assertThat(List.of(two.bill(1), two.bill(2))).containsExactly(false, true));

        assertThat(one.invoices()).containsExactly(1L, 2L);
    }

    @Test
    void namesAreComparedExactly() {
        List<String> names = List.of(
                "a",
                "A",
                "a ",
                "á",
                "a\u0301",
                "a\0",
                "",
                " ",
                "?",
                "😀",
                "😁",
                "'; --\\",
                "€".repeat(512),
                "€".repeat(511) + "₭");

        one.run(tick, () -> {
            assertThat(names).allMatch(name -> one.steps.once(name, () -> {}));
            assertThat(names).noneMatch(name -> one.steps.once(name, () -> {}));
        });
        two.run(tick, () -> assertThat(names).noneMatch(name -> two.steps.once(name, () -> {})));
    }

    @Test
    void aJoinedTransactionDecidesAndASkipDoesNotSpoilIt() {
        one.run(tick, () -> {
            one.transactions().executeWithoutResult(status -> {
                assertThat(List.of(one.bill(1), one.bill(1), one.bill(2))).containsExactly(true, false, true);
                status.setRollbackOnly();
            });
            assertThat(one.markers()).isZero();
            one.transaction(() ->
                    assertThat(List.of(one.bill(1), one.bill(1), one.bill(3))).containsExactly(true, false, true));
        });

        assertThat(one.invoices()).containsExactly(1L, 3L);
    }

    @Test
    void aStepThatWasRolledBackToASavepointIsDoneAgain() {
        TransactionTemplate nested = one.transactions();
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

        one.run(
                tick,
                () -> one.transaction(() -> {
                    assertThatThrownBy(() -> nested.executeWithoutResult(status -> {
                                one.bill(1);
                                one.bill(2, Billing::decline);
                            }))
                            .isInstanceOf(ArithmeticException.class);
                    assertThat(one.bill(1)).isTrue();
                }));

        assertThat(one.invoices()).containsExactly(1L);
    }

    /** With two that wait, a rollback makes MySQL find a deadlock between them. */
    @ParameterizedTest
    @CsvSource({"true, DEFAULT", "false, DEFAULT", "true, SERIALIZABLE", "false, READ_UNCOMMITTED"})
    void rivalsWaitForAStepAndDoItOnlyIfItRollsBack(boolean commits, String isolation) throws Exception {
        String level = "spring.datasource.hikari.transaction-isolation=TRANSACTION_" + isolation;
        List<Billing> rivals = isolation.equals("DEFAULT") ? List.of(two, three) : List.of(start(url, level));
        List<Future<Boolean>> results = new ArrayList<>();

        one.run(
                tick,
                () -> one.transactions().executeWithoutResult(status -> {
                    one.bill(1, () -> {
                        rivals.forEach(rival -> results.add(Threads.start(() -> {
                            AtomicBoolean did = new AtomicBoolean();
                            rival.run(tick, () -> did.set(rival.bill(1)));
                            return did.get();
                        })));
                        // On a thread of its own, and so outside this transaction.
                        await().pollInterval(Duration.ofMillis(10))
                                .until(() -> one.jdbc.queryForObject(stepsUnderWay(), Integer.class) == rivals.size());
                    });
                    if (!commits) {
                        status.setRollbackOnly();
                    }
                }));

        int done = 0;
        for (Future<Boolean> result : results) {
            done += result.get(20, SECONDS) ? 1 : 0;
        }
        assertThat(done).isEqualTo(commits ? 0 : 1);
        assertThat(one.invoices()).containsExactly(1L);
    }

    @Test
    void instancesThatStartTogetherCreateOneTableAndBillEachAccountOnce() throws Exception {
        String fresh = newDatabase();
        List<Billing> fleet = List.of(
                start(fresh).withInvoices(), start(fresh), start(fresh, "spring.datasource.hikari.auto-commit=false"));
        for (int round = 0; round < 3; round++) {
            CyclicBarrier together = new CyclicBarrier(fleet.size());
            Threads.inParallel(fleet.size(), number -> {
                Billing each = fleet.get(number);
                together.await();
                each.run(tick, () -> LongStream.range(0, 30).forEach(each::bill));
            });

            assertThat(fleet.get(0).invoices())
                    .isEqualTo(LongStream.range(0, 30).boxed().toList());
            fleet.get(0).jdbc.execute("DELETE FROM invoice");
            fleet.get(0).jdbc.execute("DROP TABLE single_instance_step");
        }
    }

    @Test
    void creatingTheTableNeitherCommitsNorAbortsTheCallersTransaction() {
        Billing first = start(newDatabase()).withInvoices();

        first.run(
                tick,
                () -> first.transactions().executeWithoutResult(status -> {
                    first.insert(1);
                    assertThat(first.invoices()).hasSize(1);
                    assertThat(first.bill(2)).isTrue();
                    status.setRollbackOnly();
                }));

        assertThat(first.invoices()).isEmpty();
        assertThat(first.markers()).isZero();
    }

    @Test
    void aTransactionThatIsOlderThanTheTableLosesNoStepAndKeepsNoneThatFailed() {
        Billing first = start(newDatabase()).withInvoices();
        first.jdbc.execute("CREATE TABLE staging (n BIGINT)");
        Runnable failing = () -> first.bill(2, () -> {
            first.jdbc.execute("TRUNCATE TABLE staging");
            Billing.decline();
        });

        first.run(tick, () -> {
            first.transaction(() -> assertThat(List.of(first.invoices().isEmpty(), first.bill(1), !first.bill(1)))
                    .containsOnly(true));
            assertThat(first.bill(1)).isFalse();
            first.jdbc.execute("DROP TABLE single_instance_step");
            assertThatThrownBy(() -> first.transaction(() -> {
                        assertThat(first.invoices()).containsExactly(1L);
                        failing.run();
                    }))
                    .hasMessage("declined");
            assertThat(first.bill(2)).isTrue();
        });
    }

    @Test
    void aMissingTableIsNamedWithItsDdlAndTheProperty() {
        Billing first =
                start(newDatabase(), "lock.jdbc.initialize-schema=" + (url.contains(":h2:") ? "never" : "embedded"));
        String dialect = url.split(":", -1)[1].replace("mariadb", "mysql");

        assertThatThrownBy(() -> first.run(tick, () -> first.steps.once("a", Billing::decline)))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContainingAll(
                        "single_instance_step",
                        "dev/singleinstance/jdbc/steps-" + dialect + ".sql",
                        "lock.jdbc.initialize-schema");
    }

    @Test
    void oldMarkersAreDeletedAndOthersKept() {
        one.run(tick, () -> one.bill(1));
        long past = Instant.now().getEpochSecond() - 5;
        one.transaction(() -> one.jdbc.batchUpdate(
                "INSERT INTO single_instance_step (tick_id, step, keep_until) VALUES (?, ?, ?)",
                IntStream.range(0, 1_100)
                        .mapToObj(i -> new Object[] {new byte[32], ("" + i).getBytes(UTF_8), past})
                        .toList()));
        Billing next = start(url, "spring.datasource.hikari.auto-commit=false", "lock.steps.retention=1h");

        next.run(tick, () -> next.bill(2));

        assertThat(one.markers()).isEqualTo(2);
        one.run(tick, () -> assertThat(List.of(one.bill(1), one.bill(2))).containsOnly(false));
    }

    @Test
    void underJpaTheMarkerCommitsWithTheEntities() {
        jpa.run(tick, () -> {
            assertThatThrownBy(() -> jpa.transaction(() -> {
                        jpa.steps.once("a", () -> persist(1));
                        assertThatThrownBy(() -> jpa.steps.once("b", Billing::decline))
                                .hasMessage("declined");
                    }))
                    .isInstanceOf(UnexpectedRollbackException.class);
            assertThat(jpa.markers()).isZero();
            assertThat(jpa.steps.once("a", () -> persist(1))).isTrue();
            jpa.transaction(() -> assertThat(List.of(jpa.steps.once("a", () -> persist(1)), jpa.bill(2)))
                    .containsExactly(false, true));
        });

        assertThat(jpa.invoices()).containsExactly(1L, 2L);
    }

    @ParameterizedTest
    @EnumSource
    void aStepThatTruncatesIsDoneOnlyOnceItHasSucceeded(Way way) {
        Billing billing = by(way);
        Runnable truncate = () -> billing.jdbc.execute("TRUNCATE TABLE invoice");
        List<Boolean> did = new ArrayList<>();

        assertThatThrownBy(() -> run(
                        way,
                        () -> billing.steps.once("refill", () -> {
                            truncate.run();
                            billing.insert(1);
                            Billing.decline();
                        })))
                .hasMessage("declined");
        for (int attempt = 0; attempt < 2; attempt++) {
            run(
                    way,
                    () -> did.add(billing.steps.once("refill", () -> {
                        truncate.run();
                        billing.insert(2);
                    })));
        }

        assertThat(did).containsExactly(true, false);
        assertThat(one.invoices()).containsExactly(2L);
        assertThat(one.markers()).isEqualTo(1);
    }

    /** The first run stands for one that has died or frozen, and so cannot take a marker back. */
    @Test
    void aStepThatHasCommittedHalfwayIsNotSkippedAndStillEndsOnce() {
        List<Future<Boolean>> rival = new ArrayList<>();
        Runnable first = () -> one.run(
                tick,
                () -> one.steps.once("account 1", () -> {
                    one.jdbc.execute("TRUNCATE TABLE staging");
                    one.insert(1);
                    rival.add(Threads.start(() -> {
                        two.run(tick, () -> two.bill(1));
                        return true;
                    }));
                    await().pollInterval(Duration.ofMillis(10))
                            .until(() -> isPostgres()
                                    ? one.jdbc.queryForObject(stepsUnderWay(), Integer.class) == 1
                                    : rival.get(0).isDone());
                }));

        if (isPostgres()) {
            first.run();
        } else {
            assertThatThrownBy(first::run).hasMessageContaining("another run has started the step again");
        }

        assertThat(rival.get(0)).succeedsWithin(Duration.ofSeconds(20));
        assertThat(one.invoices()).containsExactly(1L);
    }

    @Test
    void aLaterTruncateCommitsNoMarkerWithoutItsEntities() {
        assertThatThrownBy(() -> run(Way.JPA_JOINED, () -> {
                    jpa.steps.once("a", () -> persist(1));
                    jpa.jdbc.execute("TRUNCATE TABLE staging");
                    Billing.decline();
                }))
                .hasMessage("declined");

        run(Way.JPA_OWN, () -> jpa.steps.once("a", () -> persist(1)));

        assertThat(one.invoices()).containsExactly(1L);
    }

    @ParameterizedTest
    @EnumSource
    void aCaughtDuplicateKeyFailsTheStepOnlyWhereItEndsTheTransaction(Way way) {
        Billing billing = by(way);
        Runnable step = () -> run(
                way,
                () -> billing.bill(
                        1,
                        () -> assertThatThrownBy(() -> billing.jdbc.update("INSERT INTO counter VALUES (1, 0)"))
                                .isInstanceOf(DuplicateKeyException.class)));

        if (isPostgres()) {
            assertThatThrownBy(step::run).hasMessageContainingAll("'account 1'", "cannot commit");
            run(way, () -> assertThat(billing.bill(1)).isTrue());
        } else {
            step.run();
        }

        assertThat(one.invoices()).containsExactly(1L);
    }

    @ParameterizedTest
    @EnumSource
    void aCaughtDeadlockFailsTheStep(Way way) {
        Billing billing = by(way);

        assertThatThrownBy(() -> run(
                        way,
                        () -> billing.bill(1, () -> {
                            loseTheTransaction(billing);
                            if (!isPostgres()) {
                                billing.insert(2);
                            }
                        })))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContainingAll("'account 1'", "deadlock");

        assertThat(one.invoices()).isEmpty();
        run(way, () -> assertThat(billing.bill(1)).isTrue());
    }

    @ParameterizedTest
    @EnumSource
    void anErrorThatIsCaughtAfterTheStepFailsTheCommit(Way way) {
        Billing billing = by(way);
        TransactionSynchronization late = new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                loseTheTransaction(billing);
            }
        };

        assertThatThrownBy(() -> run(
                        way,
                        () -> billing.bill(1, () -> TransactionSynchronizationManager.registerSynchronization(late))))
                .hasMessageContainingAll("'account 1'", "cannot commit");

        assertThat(one.invoices()).isEmpty();
        assertThat(one.markers()).isZero();
    }

    @Test
    void theWorkMaySwitchToAnotherSchema() {
        String other = newSchema();
        try (Billing switching = new Billing(url, "spring.datasource.hikari.maximum-pool-size=1")) {
            String use = isPostgres() ? "SET search_path = " : url.contains(":h2:") ? "SET SCHEMA " : "USE ";

            switching.run(
                    tick,
                    () -> switching.transaction(() -> switching.bill(1, () -> switching.jdbc.execute(use + other))));
        }

        one.run(tick, () -> assertThat(one.bill(1)).isFalse());
    }

    @Test
    void stepsOfOtherNamesDoNotWaitForEachOther() {
        one.run(
                tick,
                () -> one.bill(
                        5,
                        () -> assertThat(Threads.start(() -> {
                                    two.run(tick, () -> List.of(4, 6).forEach(two::bill));
                                    return true;
                                }))
                                .succeedsWithin(Duration.ofSeconds(20))));

        assertThat(one.invoices()).containsExactly(4L, 5L, 6L);
    }

    @ParameterizedTest
    @CsvSource({"JDBC_OWN, false", "JDBC_JOINED, true", "JPA_OWN, true", "JPA_JOINED, false"})
    void eachTenantHasItsOwnTableAndStepsAndLosesItsOldMarkers(Way way, boolean bySchema) {
        List<Tenant> tenants = IntStream.range(0, 2)
                .mapToObj(i -> bySchema ? new Tenant(url, newSchema()) : new Tenant(newDatabase(), ""))
                .toList();
        try (Billing billing = forTenants(way)) {
            tenants.forEach(tenant -> Tenants.as(tenant, billing::withInvoices));
            billing.run(tick, () -> billThree(billing, way, tenants.get(0)));
            billing.run(tick, () -> tenants.forEach(tenant -> billThree(billing, way, tenant)));
            tenants.forEach(tenant -> Tenants.as(tenant, () -> {
                assertThat(billing.invoices()).containsExactly(1L, 2L, 3L);
                billing.jdbc.update("UPDATE single_instance_step SET keep_until = 1000");
            }));
        }

        try (Billing billing = forTenants(way)) {
            billing.run(tick.plusSeconds(1), () -> tenants.forEach(tenant -> billThree(billing, way, tenant)));

            assertThat(tenants).allMatch(tenant -> Tenants.in(tenant, billing::markers) == 3);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"JDBC_OWN", "JDBC_JOINED"})
    void twoTicksOfOneDateThatRaceBillEachAccountOfEachTenantOnce(Way way) throws Exception {
        LocalDate day = LocalDate.now(ZoneOffset.UTC).minusDays(3);
        List<Tenant> tenants = List.of(new Tenant(url, newSchema()), new Tenant(url, newSchema()));
        List<Class<?>> beans = List.of(Tenants.class, Nightly.class);
        try (Billing early = new Billing(url, beans, "at=0 0 2 * * *");
                Billing late = new Billing(url, beans, "at=0 0 4 * * *")) {
            tenants.forEach(tenant -> Tenants.as(tenant, early::withInvoices));
            Phaser together = new Phaser(2);
            Function<Billing, Runnable> billAll = billing -> () -> {
                for (Tenant tenant : tenants) {
                    together.arriveAndAwaitAdvance();
                    billThree(billing, way, tenant);
                }
            };

            for (Future<JobRunEvent> run : List.of(
                    Nightly.run(early, day, 2, billAll.apply(early)), Nightly.run(late, day, 4, billAll.apply(late)))) {
                assertThat(run.get(20, SECONDS).outcome()).isEqualTo(JobRunEvent.Outcome.SUCCEEDED);
            }

            tenants.forEach(
                    tenant -> assertThat(Tenants.in(tenant, early::invoices)).containsExactly(1L, 2L, 3L));
        }
    }

    private Billing forTenants(Way way) {
        String dialect = Map.of("postgresql", "PostgreSQL", "mysql", "MySQL", "mariadb", "MariaDB", "h2", "H2")
                .get(url.split(":", -1)[1]);
        return new Billing(
                url,
                way.isJpa() ? List.of(Tenants.class, Jpa.class) : List.of(Tenants.class),
                "dialect=org.hibernate.dialect." + dialect + "Dialect");
    }

    private static void billThree(Billing billing, Way way, Tenant tenant) {
        Tenants.as(
                tenant, () -> way.around(billing, () -> LongStream.of(1, 2, 3).forEach(billing::bill)));
    }

    private String newSchema() {
        String name = "tenant" + UUID.randomUUID().toString().replace("-", "");
        one.jdbc.execute("CREATE SCHEMA " + name);
        return url.contains(":h2:") ? name.toUpperCase(Locale.ROOT) : name;
    }

    /** Catches an error for which the database gives up the transaction: a deadlock, or on PostgreSQL any. */
    private void loseTheTransaction(Billing billing) {
        if (isPostgres()) {
            assertThatThrownBy(() -> billing.jdbc.execute("SELECT 1 / 0")).isInstanceOf(DataAccessException.class);
            return;
        }
        if (url.contains(":h2:")) {
            // Which of two transactions H2 gives up is not in our hands.
            billing.jdbc.execute("ROLLBACK");
            return;
        }
        String count = "UPDATE counter SET n = n + 1 WHERE id = ?";
        CompletableFuture<Boolean> holding = new CompletableFuture<>();
        billing.jdbc.update(count, 1);
        Future<Boolean> rival = Threads.start(() -> two.transactions().execute(status -> {
            // InnoDB gives up the transaction that has written less.
            IntStream.range(0, 50).forEach(n -> two.jdbc.update("INSERT INTO staging VALUES (?)", n));
            two.jdbc.update(count, 2);
            holding.complete(true);
            return two.jdbc.update(count, 1) == 1;
        }));
        holding.join();
        assertThatThrownBy(() -> billing.jdbc.update(count, 2)).hasMessageContaining("Deadlock");
        assertThat(rival).succeedsWithin(Duration.ofSeconds(20));
    }

    private void persist(long account) {
        EntityManager entities =
                SharedEntityManagerCreator.createSharedEntityManager(jpa.app.bean(EntityManagerFactory.class));
        Invoice invoice = new Invoice();
        invoice.account = account;
        entities.persist(invoice);
    }

    private void run(Way way, Runnable steps) {
        by(way).run(tick, () -> way.around(by(way), steps));
    }

    private Billing by(Way way) {
        return way.isJpa() ? jpa : one;
    }

    private boolean isPostgres() {
        return url.contains(":postgresql:");
    }
}
