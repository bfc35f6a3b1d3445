package dev.singleinstance.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.StepsAutoConfiguration;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.SqlServer;
import dev.singleinstance.testing.TestApp;
import jakarta.persistence.EntityManagerFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Promise 9: a schedule follows its transaction. */
@Tag("slow")
class ScheduleInTransactionTest {

    private static final JobSchedule FAR = JobSchedule.once(Instant.parse("2100-01-01T00:00:00Z"));

    @ImportAutoConfiguration({
        DataSourceAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        StepsAutoConfiguration.class
    })
    static class Reminders {
        final List<String> ran = new CopyOnWriteArrayList<>();
        volatile Consumer<String> body = key -> {};

        @Bean
        Job job() {
            return new Job(this);
        }
    }

    static class Job {
        private final Reminders reminders;

        Job(Reminders reminders) {
            this.reminders = reminders;
        }

        @SingleInstance(name = "remind", retryDelay = "10ms")
        void remind(@JobKey String key) {
            reminders.ran.add(key);
            reminders.body.accept(key);
        }
    }

    static class Jpa {
        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource dataSource) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(dataSource);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of());
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class OnAnyStore {

        final Deque<AutoCloseable> started = new ArrayDeque<>();
        TestApp jdbc;
        TestApp jpa;

        /** Gives each application that it is passed a database and a store of its own. */
        abstract UnaryOperator<TestApp> startServers();

        @BeforeAll
        void start() {
            UnaryOperator<TestApp> connected = startServers();
            jdbc = untilTheEnd(connected.apply(new TestApp()).start(Reminders.class));
            jpa = untilTheEnd(connected.apply(new TestApp()).start(Jpa.class, Reminders.class));
        }

        @AfterAll
        void stop() throws Exception {
            while (!started.isEmpty()) {
                started.pop().close();
            }
        }

        <T extends AutoCloseable> T untilTheEnd(T resource) {
            started.push(resource);
            return resource;
        }

        @ParameterizedTest
        @EnumSource(Isolation.class)
        void changesTakeEffectWithTheCommitAndNotWithARollback(Isolation isolation) {
            for (TestApp app : List.of(jdbc, jpa)) {
                JobScheduler scheduler = app.bean(JobScheduler.class);
                TransactionTemplate transaction = transaction(app);
                transaction.setIsolationLevel(isolation.value());
                String old = "old " + isolation;
                String fresh = "new " + isolation;
                scheduler.schedule("remind", old, FAR);

                for (boolean commits : List.of(false, true)) {
                    transaction.executeWithoutResult(status -> {
                        assertThat(scheduler.scheduleIfAbsent("remind", fresh, FAR))
                                .isTrue();
                        assertThat(scheduler.unschedule("remind", old)).isTrue();
                        assertThat(scheduler.unschedule("remind", "never scheduled"))
                                .isFalse();
                        assertThat(scheduler.keys("remind")).contains(old).doesNotContain(fresh);
                        if (!commits) {
                            status.setRollbackOnly();
                        }
                    });
                    assertThat(scheduler.keys("remind"))
                            .contains(commits ? fresh : old)
                            .doesNotContain(commits ? old : fresh);
                }
            }
        }

        @Test
        void anInnerTransactionAndASavepointEachGoTheirOwnWay() {
            for (TestApp app : List.of(jdbc, jpa)) {
                JobScheduler scheduler = app.bean(JobScheduler.class);
                transaction(app).executeWithoutResult(outer -> {
                    scheduler.schedule("remind", "inner", JobSchedule.every(Duration.ofDays(9000)));
                    scheduler.schedule("remind", "outer", FAR);
                    transaction(app, Propagation.REQUIRES_NEW)
                            .executeWithoutResult(inner -> scheduler.schedule("remind", "inner", FAR));
                    outer.setRollbackOnly();
                });
                assertThat(scheduler.scheduleOf("remind", "inner")).contains(FAR);
                assertThat(scheduler.scheduleOf("remind", "outer")).isEmpty();
            }
            JobScheduler scheduler = jdbc.bean(JobScheduler.class);
            transaction(jdbc)
                    .executeWithoutResult(outer -> List.of("undone first", "kept", "undone")
                            .forEach(key -> transaction(jdbc, Propagation.NESTED)
                                    .executeWithoutResult(nested -> {
                                        scheduler.schedule("remind", key, FAR);
                                        if (key.startsWith("undone")) {
                                            nested.setRollbackOnly();
                                        }
                                    })));
            assertThat(scheduler.keys("remind")).contains("kept").doesNotContain("undone first", "undone");
        }

        @Test
        void callbacksAndReadOnlyTransactionsLoseNothing() {
            for (TestApp app : List.of(jdbc, jpa)) {
                JobScheduler scheduler = app.bean(JobScheduler.class);
                Consumer<String> atOnce = key -> {
                    scheduler.schedule("remind", key, FAR);
                    assertThat(scheduler.scheduleOf("remind", key)).contains(FAR);
                };
                transaction(app)
                        .executeWithoutResult(status -> TransactionSynchronizationManager.registerSynchronization(
                                new TransactionSynchronization() {
                                    @Override
                                    public void beforeCommit(boolean readOnly) {
                                        scheduler.schedule("remind", "before", FAR);
                                    }

                                    @Override
                                    public void afterCommit() {
                                        atOnce.accept("after");
                                    }

                                    @Override
                                    public void afterCompletion(int outcome) {
                                        atOnce.accept("completed");
                                    }
                                }));
                TransactionTemplate readOnly = transaction(app);
                readOnly.setReadOnly(true);
                readOnly.executeWithoutResult(status -> atOnce.accept("read-only"));

                assertThat(scheduler.keys("remind")).contains("before", "after", "completed", "read-only");
            }
        }

        @Test
        void aRunThatSnoozesItselfInAStepKeepsItsRetry() {
            JobScheduler scheduler = jdbc.bean(JobScheduler.class);
            Reminders reminders = jdbc.bean(Reminders.class);
            reminders.body = key -> {
                if (jdbc.bean(JobSteps.class).once("snooze", () -> scheduler.schedule("remind", key, FAR))) {
                    throw new IllegalStateException("after the step");
                }
            };
            try {
                scheduler.schedule("remind", "snoozes", JobSchedule.once(Instant.now()));
                await().untilAsserted(() ->
                        assertThat(reminders.ran).filteredOn("snoozes"::equals).hasSize(2));
                assertThat(scheduler.scheduleOf("remind", "snoozes")).contains(FAR);
            } finally {
                reminders.body = key -> {};
            }
        }

        static TransactionTemplate transaction(TestApp app) {
            return transaction(app, Propagation.REQUIRED);
        }

        static TransactionTemplate transaction(TestApp app, Propagation propagation) {
            return new TransactionTemplate(
                    app.bean(PlatformTransactionManager.class), new DefaultTransactionDefinition(propagation.value()));
        }
    }

    abstract static class OnSql extends OnAnyStore {

        private final SqlServer.Kind kind;

        /** Null for H2. */
        OnSql(SqlServer.Kind kind) {
            this.kind = kind;
        }

        @Override
        UnaryOperator<TestApp> startServers() {
            SqlServer server = kind == null ? null : untilTheEnd(SqlServer.start(kind));
            return app -> app.with(
                    "lock.store=jdbc",
                    "lock.jdbc.initialize-schema=always",
                    "spring.datasource.url=" + (server == null ? h2() : server.newDatabase()));
        }

        /** A listener that follows ours stands for all that can go wrong in the commit itself. */
        @Test
        void theChangeIsPartOfTheCommit() {
            for (TestApp app : List.of(jdbc, jpa)) {
                JdbcTemplate sql = new JdbcTemplate(app.bean(DataSource.class));
                Runnable refuse = () -> {
                    assertThat(sql.queryForList(
                                    "SELECT name FROM single_instance_record WHERE scheduled = 1", byte[].class))
                            .contains("atomic".getBytes(StandardCharsets.UTF_8));
                    throw new ArithmeticException("refused");
                };

                assertThatThrownBy(() -> commitAfter(app, refuse, "atomic")).hasMessage("refused");

                assertThat(app.bean(JobScheduler.class).scheduleOf("remind", "atomic"))
                        .isEmpty();
            }
        }

        @Test
        void aTransactionOnAnotherDatabaseDoesNotUseOursThatIsOpenAroundIt() {
            JobScheduler scheduler = jdbc.bean(JobScheduler.class);
            transaction(jdbc).executeWithoutResult(outer -> {
                transaction(jpa).executeWithoutResult(inner -> scheduler.schedule("remind", "elsewhere", FAR));
                outer.setRollbackOnly();
            });

            assertThat(scheduler.scheduleOf("remind", "elsewhere")).contains(FAR);
        }

        @Test
        void soItIsUnderAManagerThatIsNoBean() {
            JobScheduler scheduler = jdbc.bean(JobScheduler.class);
            new TransactionTemplate(new DataSourceTransactionManager(jdbc.bean(DataSource.class)))
                    .executeWithoutResult(status -> {
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void afterCommit() {
                                assertThat(scheduler.scheduleOf("remind", "by hand"))
                                        .contains(FAR);
                            }
                        });
                        scheduler.schedule("remind", "by hand", FAR);
                    });
        }

        @Test
        void transactionsThatChangeTheSameKeysInOppositeOrdersDoNotDeadlock() {
            JobScheduler scheduler = jdbc.bean(JobScheduler.class);
            IntStream.range(0, 4)
                    .mapToObj(thread -> CompletableFuture.runAsync(
                            () -> {
                                for (int round = 0; round < 10; round++) {
                                    List<String> keys = thread % 2 == 0
                                            ? List.of("x" + round, "y" + round)
                                            : List.of("y" + round, "x" + round);
                                    transaction(jdbc)
                                            .executeWithoutResult(status ->
                                                    keys.forEach(key -> scheduler.schedule("remind", key, FAR)));
                                }
                            },
                            task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);

            assertThat(scheduler.keys("remind")).contains("x9", "y9");
        }

        /** More rows than the store has connections: of keys that are running, that are due, and that are new. */
        @Test
        void aFrozenTransactionHoldsUpNoOtherKey() {
            JobScheduler scheduler = jdbc.bean(JobScheduler.class);
            Reminders reminders = jdbc.bean(Reminders.class);
            CompletableFuture<Boolean> frozen = new CompletableFuture<>();
            reminders.body = key -> frozen.join();
            List<String> held =
                    IntStream.range(0, 24).mapToObj(i -> "held " + i).toList();
            held.subList(0, 20).forEach(key -> scheduler.schedule("remind", key, JobSchedule.once(Instant.now())));
            await().until(() -> reminders.ran.stream().filter(held::contains).count() == 8);

            commitAfter(
                    jdbc,
                    () -> {
                        frozen.complete(true);
                        List<String> others = IntStream.range(0, 30)
                                .mapToObj(i -> "other " + i)
                                .toList();
                        CompletableFuture.runAsync(() -> others.forEach(
                                        key -> scheduler.schedule("remind", key, JobSchedule.once(Instant.now()))))
                                .join();
                        await().untilAsserted(() -> assertThat(reminders.ran).containsAll(others));
                    },
                    held.toArray(String[]::new));

            assertThat(held)
                    .allSatisfy(key ->
                            assertThat(scheduler.scheduleOf("remind", key)).contains(FAR));
        }

        private static void commitAfter(TestApp app, Runnable last, String... keys) {
            Thread caller = Thread.currentThread();
            ConfigurableTransactionManager manager = app.bean(ConfigurableTransactionManager.class);
            TransactionExecutionListener listener = new TransactionExecutionListener() {
                @Override
                public void beforeCommit(TransactionExecution transaction) {
                    if (Thread.currentThread().equals(caller)) {
                        last.run();
                    }
                }
            };
            manager.addListener(listener);
            try {
                transaction(app)
                        .executeWithoutResult(status -> Stream.of(keys)
                                .forEach(key -> app.bean(JobScheduler.class).schedule("remind", key, FAR)));
            } finally {
                manager.getTransactionExecutionListeners().remove(listener);
            }
        }
    }

    @Nested
    class OnH2 extends OnSql {
        OnH2() {
            super(null);
        }
    }

    @Nested
    class OnPostgres extends OnSql {
        OnPostgres() {
            super(SqlServer.Kind.POSTGRESQL);
        }

        @Test
        void aSerializationFailureReachesTheCaller() {
            JobScheduler scheduler = jdbc.bean(JobScheduler.class);
            TransactionTemplate transaction = transaction(jdbc);
            transaction.setIsolationLevel(Isolation.REPEATABLE_READ.value());

            assertThatThrownBy(() -> transaction.executeWithoutResult(status -> {
                        new JdbcTemplate(jdbc.bean(DataSource.class)).execute("SELECT 1");
                        CompletableFuture.runAsync(() -> scheduler.schedule("remind", "contested", FAR))
                                .join();
                        scheduler.unschedule("remind", "contested");
                    }))
                    .isInstanceOf(ConcurrencyFailureException.class);
        }

        @Test
        void aTenantsSchemaDoesNotGetTheChange() {
            JobScheduler scheduler = jdbc.bean(JobScheduler.class);
            transaction(jdbc).executeWithoutResult(status -> {
                new JdbcTemplate(jdbc.bean(DataSource.class))
                        .execute("CREATE SCHEMA acme; SET LOCAL search_path = acme");
                scheduler.schedule("remind", "tenant", FAR);
            });

            assertThat(scheduler.scheduleOf("remind", "tenant")).contains(FAR);
        }
    }

    @Nested
    class OnMySql extends OnSql {
        OnMySql() {
            super(SqlServer.Kind.MYSQL);
        }
    }

    @Nested
    class OnMariaDb extends OnSql {
        OnMariaDb() {
            super(SqlServer.Kind.MARIADB);
        }
    }

    @Nested
    class OnRedis extends OnAnyStore {

        private RedisServer redis;

        @Override
        UnaryOperator<TestApp> startServers() {
            redis = untilTheEnd(RedisServer.start(ServerBuild.DEFAULT));
            return app -> app.on(redis).with("spring.datasource.url=" + h2(), "lock.key-prefix=" + UUID.randomUUID());
        }

        @Test
        void aFailureOfTheStoreAfterTheCommitReachesTheCaller() {
            redis.freeze();
            try {
                assertThatThrownBy(() -> transaction(jdbc)
                                .executeWithoutResult(
                                        status -> jdbc.bean(JobScheduler.class).schedule("remind", "lost", FAR)))
                        .isInstanceOf(LockStoreException.class);
            } finally {
                redis.thaw();
            }
        }
    }

    private static String h2() {
        return "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    }
}
