package dev.singleinstance.internal.aspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockLostException;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.TestApp;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public class WithLockTest {

    record Order(Long id) {}

    @ImportAutoConfiguration({
        DataSourceAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        TransactionAutoConfiguration.class
    })
    public static class Transactions {}

    static class Orders extends Probe {

        @WithLock(name = "${prefix:order}:#{#id}")
        <T> T exclusively(Object id, Supplier<T> work) {
            return work.get();
        }

        @WithLock(name = "order:#{#id}", mode = LockMode.SHARED)
        <T> T shared(Object id, Supplier<T> work) {
            return work.get();
        }

        @WithLock(name = "#{'order:' + #order.id}", maxWait = "30s")
        boolean patiently(Order order) {
            return !isFree(context.lease().name());
        }

        @WithLock(name = "#{#urgent ? 'order:' + #id : (#queue ?: 'later:' + #id)}")
        String conditionally(boolean urgent, String queue, String id) {
            return context.lease().name();
        }

        @WithLock(name = "order:#{#id}")
        @Transactional
        void inOwnTransaction(String id) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    seen.add(isFree("order:" + id));
                }
            });
        }

        @SingleInstance(name = "order:job")
        Boolean job(Supplier<Boolean> work) {
            return work.get();
        }
    }

    record Turn(String job, Instant tick, int others) {}

    static class TwoJobs extends Probe {
        private final AtomicInteger inside = new AtomicInteger();

        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "import")
        @WithLock(name = "ledger", maxWait = "10s")
        void importing() throws InterruptedException {
            work("import");
        }

        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "export")
        @WithLock(name = "ledger", maxWait = "10s")
        void exporting() throws InterruptedException {
            work("export");
        }

        private void work(String job) throws InterruptedException {
            int others = inside.getAndIncrement();
            Thread.sleep(100); // The work that must not overlap.
            inside.decrementAndGet();
            seen.add(new Turn(job, context.scheduledAt().orElseThrow(), others));
        }
    }

    @AutoClose
    private final TestApp app = new TestApp().start(Transactions.class, Orders.class);

    private final Orders orders = app.bean(Orders.class);
    private final LockContext context = app.bean(LockContext.class);

    @Test
    void theLockIsHeldForTheCallAndABusyOneThrows() {
        assertThat(orders.exclusively(1, () -> app.isFree("order:1"))).isFalse();
        try (Lease rival = app.tryAcquire("order:1").orElseThrow()) {
            assertThatThrownBy(() -> orders.exclusively(1, () -> true))
                    .isInstanceOf(LockBusyException.class)
                    .hasMessageContaining(rival.name());
        }
    }

    @Test
    void aCallWaitsForItsTurn() {
        Lease reader = app.bean(LockManager.class)
                .tryAcquire(LockRequest.shared("order:2"))
                .orElseThrow();
        Future<Boolean> call = Threads.start(() -> orders.patiently(new Order(2L)));
        await().until(() -> catchThrowable(() -> orders.shared(2, () -> true)) instanceof LockBusyException);
        reader.close();
        assertThat(call).succeedsWithin(Duration.ofSeconds(5)).isEqualTo(true);
    }

    @Test
    void anArgumentIsNeverEvaluated() {
        String text = "#{1 + 1} ${prefix}";
        assertThat(orders.exclusively(text, () -> context.lease().name())).isEqualTo("order:" + text);
    }

    @Test
    void aNameThatWouldExcludeTheWrongCallersIsAnError() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> orders.exclusively(null, () -> true))
                .withMessageContaining("#id is null");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> orders.patiently(new Order(null)))
                .withMessageContaining("is null");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> orders.exclusively(new Object(), () -> true))
                .withMessageContaining("toString");
    }

    @Test
    void aNullInAConditionalIsAnErrorOnlyInTheBranchThatIsTaken() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> orders.conditionally(true, "queue", null))
                .withMessageContaining("#id is null");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> orders.conditionally(false, null, null))
                .withMessageContaining("#id is null");
        assertThat(orders.conditionally(false, "queue", null)).isEqualTo("queue");
        assertThat(orders.conditionally(false, null, "1")).isEqualTo("later:1");
    }

    @Test
    void aNestedCallReentersAndAnUpgradeIsRefused() {
        assertThat(orders.exclusively(
                        3, () -> orders.shared(3, () -> orders.exclusively(3, () -> true)) && !app.isFree("order:3")))
                .isTrue();
        assertThatIllegalStateException().isThrownBy(() -> orders.shared(3, () -> orders.patiently(new Order(3L))));
        assertThat(orders.job(() -> orders.exclusively("job", () -> true) && !app.isFree("order:job")))
                .isTrue();
        assertThat(app.isFree("order:3")).isTrue();
    }

    @Test
    void aStageKeepsTheLockButNotTheRightToReenter() {
        CompletableFuture<String> stage = new CompletableFuture<>();
        CompletableFuture<String> result = orders.exclusively(4, () -> stage);
        assertThatThrownBy(() -> orders.exclusively(4, () -> true)).isInstanceOf(LockBusyException.class);

        stage.complete("done");

        assertThat(result).succeedsWithin(Duration.ofSeconds(5)).isEqualTo("done");
        assertThat(app.isFree("order:4")).isTrue();
    }

    @Test
    void theLockEnclosesTheMethodsOwnTransaction() {
        List<Boolean> freeAtBegin = new CopyOnWriteArrayList<>();
        app.bean(ConfigurableTransactionManager.class).addListener(new TransactionExecutionListener() {
            @Override
            public void beforeBegin(TransactionExecution transaction) {
                freeAtBegin.add(app.isFree("order:5"));
            }
        });

        orders.inOwnTransaction("5");

        assertThat(freeAtBegin).containsExactly(false);
        assertThat(app.seen().next(Boolean.class)).isFalse();
        assertThat(app.isFree("order:5")).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void inACallersTransactionTheLockIsReleasedWhenThatCompletes(boolean rollBack) {
        app.bean(TransactionTemplate.class).executeWithoutResult(transaction -> {
            orders.exclusively(6, () -> true);
            assertThat(app.isFree("order:6")).isFalse();
            assertThat(orders.exclusively(6, () -> true)).isTrue();
            if (rollBack) {
                transaction.setRollbackOnly();
            }
        });
        assertThat(app.isFree("order:6")).isTrue();
    }

    @Test
    void aCallersTransactionDoesNotCommitAfterTheLockWasLost() {
        try (TestApp own = new TestApp().start(Transactions.class, Orders.class)) {
            assertThatThrownBy(() -> own.bean(TransactionTemplate.class).executeWithoutResult(transaction -> {
                        own.bean(Orders.class).exclusively(7, () -> true);
                        own.bean(LeaseManager.class).close();
                    }))
                    .isInstanceOf(LockLostException.class);
        }
    }

    @Test
    @Tag("slow")
    void twoJobsBothRunAtEachTickAndNeverTogether() {
        try (TestApp jobs =
                new TestApp().with("spring.task.scheduling.pool.size=2").start(TwoJobs.class)) {
            List<Turn> turns =
                    jobs.seen().next(4).stream().map(Turn.class::cast).toList();

            assertThat(turns).doesNotHaveDuplicates().allMatch(turn -> turn.others() == 0);
            assertThat(turns.stream().map(Turn::tick).distinct()).hasSizeLessThan(4);
        }
    }
}
