package dev.singleinstance.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.LockLostException;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.autoconfigure.JobAutoConfiguration;
import dev.singleinstance.autoconfigure.LockAutoConfiguration;
import dev.singleinstance.internal.aspect.WithLockTest;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestApp;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Which transactions commit after a lease is lost. The database is H2, and the manager is Boot's unless a test says. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CommitAfterLossTest {

    @EnableRetry
    static class Retries {}

    static class Guarded {
        @WithLock(name = "job")
        void lockOfTheJob(Runnable work) {
            work.run();
        }

        @WithLock(name = "lock")
        void lock(Runnable work) {
            work.run();
        }

        @SingleInstance(name = "job")
        void job(Runnable work) {
            work.run();
        }

        @WithLock(name = "lock")
        @Transactional
        void transactionalLock(Runnable work) {
            work.run();
        }

        @SingleInstance(name = "transactional")
        @Transactional
        void transactionalJob(Runnable work) {
            work.run();
        }

        @SingleInstance(name = "brief", maxRuntime = "1s")
        @Transactional
        void briefJob(Runnable work) {
            work.run();
        }

        @WithLock(name = "lasting", ttl = "1h")
        @Transactional
        void lastingLock(Runnable work) {
            work.run();
        }

        @WithLock(name = "lock")
        @Retryable(maxAttempts = 2, backoff = @Backoff(1))
        @Transactional
        void retried(Runnable work) {
            work.run();
        }

        @WithLock(name = "lock", interruptOnLoss = false)
        @Transactional
        void finishingLock(Runnable work) {
            work.run();
        }

        @SingleInstance(name = "finishing", interruptOnLoss = false)
        @Transactional
        void finishingJob(Runnable work) {
            work.run();
        }
    }

    static class Unguarded {

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        void inNew(Runnable work) {
            work.run();
        }

        @Transactional(readOnly = true)
        void readOnly(Runnable work) {
            work.run();
        }
    }

    @AutoClose
    private final TestApp app = new TestApp()
            .start(WithLockTest.Transactions.class, Retries.class, Guarded.class, Unguarded.class, ManualTime.class);

    private final Guarded guarded = app.bean(Guarded.class);
    private final Unguarded unguarded = app.bean(Unguarded.class);
    private final ManualTime time = app.bean(ManualTime.class);
    private final DataSource database = app.bean(DataSource.class);
    private final JdbcTemplate jdbc = new JdbcTemplate(database);

    @BeforeEach
    void emptyTable() {
        jdbc.execute("drop table if exists entry; create table entry (text varchar(20))");
    }

    /** Shutdown waits for the {@code onLoss} actions, which this clock runs only when it is told to. */
    @AfterEach
    void tellLosses() {
        time.advance(0);
    }

    Stream<Consumer<Runnable>> guardedTransactions() {
        return Stream.of(
                guarded::transactionalLock,
                guarded::transactionalJob,
                work -> guarded.lock(() -> inTransaction(work)),
                work -> guarded.job(() -> inTransaction(work)),
                work -> guarded.lock(() -> unguarded.readOnly(work)),
                work -> guarded.transactionalJob(() -> unguarded.inNew(work)),
                // Of two leases, only the outer one is lost; then only the inner one.
                work -> guarded.job(() -> guarded.lastingLock(work)),
                work -> guarded.lastingLock(() -> guarded.lock(() -> unguarded.inNew(work))),
                // The outer call has not asked to finish.
                work -> guarded.job(() -> guarded.finishingLock(work)),
                // A caller's transaction.
                work -> inTransaction(() -> guarded.lock(work)),
                work -> inTransaction(() -> guarded.job(work)),
                work -> inTransaction(() -> guarded.finishingLock(work)),
                work -> inTransaction(() -> {
                    guarded.finishingLock(() -> {});
                    unguarded.inNew(() -> guarded.finishingLock(work));
                }));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("guardedTransactions")
    void commitsOnlyWhileTheLeaseIsHeld(Consumer<Runnable> transaction) {
        transaction.accept(() -> insert("held"));
        assertLost(() -> transaction.accept(this::insertAndFreeze));
        assertThat(entries()).containsExactly("held");
        assertThat(List.of("lock", "job", "transactional", "lasting")).allMatch(app::isFree);
    }

    @Test
    void aCallersTransactionCommitsAfterAJobThatReenteredItsOwnLock() {
        inTransaction(() -> guarded.job(() -> guarded.lockOfTheJob(() -> insert("held"))));
        assertThat(entries()).containsExactly("held");
    }

    @Test
    void maxRuntimeRollsBack() {
        assertThatThrownBy(() -> guarded.briefJob(() -> {
                    insert("late");
                    time.advance(3_000);
                }))
                .isInstanceOf(LockLostException.class)
                .hasMessageContaining("MAX_HOLD");
        assertThat(entries()).isEmpty();
    }

    @Test
    void aMethodThatAskedToFinishCommits() {
        guarded.finishingLock(this::insertAndFreeze);
        guarded.finishingJob(this::insertAndFreeze);
        guarded.finishingJob(() -> unguarded.inNew(this::insertAndFreeze));
        inTransaction(() -> guarded.finishingJob(this::insertAndFreeze));
        assertThat(entries()).hasSize(4);
    }

    @Test
    void aTransactionThatBeginsAfterTheLossRollsBack() {
        assertLost(() -> guarded.transactionalJob(() -> {
            insertAndFreeze();
            unguarded.inNew(() -> insert("in a new one"));
        }));
        assertLost(() -> guarded.lock(() -> {
            freeze();
            inTransaction(() -> insert("afterwards"));
        }));
        assertThat(entries()).isEmpty();
    }

    @Test
    void aLoopThatIgnoresTheLossCommitsNoFurtherItem() {
        guarded.job(() -> {
            inTransaction(() -> insert("held"));
            freeze();
            for (int item = 0; item < 3; item++) {
                assertLost(() -> inTransaction(() -> insert("lost")));
            }
        });
        inTransaction(() -> insert("unguarded"));
        assertThat(entries()).containsExactly("held", "unguarded");
    }

    @Test
    void aRetryOfTheMethodsOwnTransactionDoesNotCommit() {
        assertLost(() -> guarded.retried(this::insertAndFreeze));
        assertThat(entries()).isEmpty();
    }

    @Test
    void aLossInTheLastCallbackBeforeTheCommitRollsBack() {
        Runnable work = () -> {
            insert("late");
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCompletion() {
                    freeze();
                }
            });
        };
        assertLost(() -> guarded.transactionalJob(work));
        assertLost(() -> inTransaction(() -> guarded.lock(work)));
        assertThat(entries()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "interface proxy", "class proxy", "parent"})
    void theApplicationsOwnManagerIsCheckedToo(String kind) {
        JdbcTransactionManager plain = new JdbcTransactionManager(database);
        plain.setTransactionExecutionListeners(List.of());
        ProxyFactory proxies = new ProxyFactory(plain);
        proxies.setProxyTargetClass(kind.equals("class proxy"));
        PlatformTransactionManager manager =
                kind.endsWith("proxy") ? (PlatformTransactionManager) proxies.getProxy() : plain;
        ApplicationContextRunner runner = new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        AopAutoConfiguration.class, LockAutoConfiguration.class, JobAutoConfiguration.class))
                .withPropertyValues("lock.store=memory")
                .withBean(ManualTime.class)
                .withBean(Guarded.class);
        runner = kind.equals("parent")
                ? runner.withParent(contextOf(manager))
                : runner.withBean(PlatformTransactionManager.class, () -> manager);

        runner.run(context -> assertLost(() -> context.getBean(Guarded.class)
                .lock(() -> new TransactionTemplate(plain).executeWithoutResult(status -> {
                    insert("late");
                    context.getBean(ManualTime.class).jump(60_000);
                }))));

        assertThat(entries()).isEmpty();
    }

    private static ApplicationContext contextOf(PlatformTransactionManager manager) {
        GenericApplicationContext context = new GenericApplicationContext();
        context.registerBean(PlatformTransactionManager.class, () -> manager);
        context.refresh();
        return context;
    }

    private static void assertLost(Runnable call) {
        assertThatThrownBy(call::run).isInstanceOf(LockLostException.class);
    }

    private void inTransaction(Runnable work) {
        app.bean(TransactionTemplate.class).executeWithoutResult(status -> work.run());
    }

    private void insertAndFreeze() {
        insert("late");
        freeze();
    }

    /** For longer than the default ttl. */
    private void freeze() {
        time.jump(60_000);
    }

    private void insert(String text) {
        jdbc.update("insert into entry values (?)", text);
    }

    private List<String> entries() {
        return jdbc.queryForList("select text from entry order by text", String.class);
    }
}
