package dev.singleinstance.internal.aspect;

import static dev.singleinstance.internal.aspect.ReactiveLockTest.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LossReason;
import dev.singleinstance.WithLock;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.testing.TestApp;
import dev.singleinstance.testing.Threads;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** Permits, and several {@code @WithLock} on one method, for each style of method. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SeveralLocksTest {

    static class Bank {
        @WithLock(name = "#{#from}", maxWait = "30s")
        @WithLock(name = "#{#to}", maxWait = "30s")
        <T> T transfer(String from, String to, Callable<T> work) throws Exception {
            return work.call();
        }

        @WithLock(name = "#{#from}", maxWait = "30s")
        @WithLock(name = "#{#to}", maxWait = "30s")
        CompletableFuture<Boolean> transferLater(String from, String to, Supplier<CompletableFuture<Boolean>> work) {
            return work.get();
        }

        @WithLock(name = "#{#from}", maxWait = "30s")
        @WithLock(name = "#{#to}", maxWait = "30s")
        <T> Mono<T> transferReactively(String from, String to, Mono<T> work) {
            return work;
        }

        @WithLock(name = "#{#read}", mode = LockMode.SHARED)
        @WithLock(name = "#{#written}", interruptOnLoss = false)
        <T> T copy(String read, String written, Supplier<T> work) {
            return work.get();
        }

        @WithLock(name = "#{#read}", mode = LockMode.SHARED)
        @WithLock(name = "#{#written}")
        Mono<Boolean> copyReactively(String read, String written) {
            return Mono.just(true);
        }

        @WithLock(name = "api", permits = 3, maxWait = "30s")
        <T> T call(Callable<T> work) throws Exception {
            return work.call();
        }

        @WithLock(name = "api", permits = 3, maxWait = "30s")
        CompletableFuture<Boolean> callLater(Supplier<CompletableFuture<Boolean>> work) {
            return work.get();
        }

        @WithLock(name = "api", permits = 3, maxWait = "30s")
        <T> Mono<T> callReactively(Mono<T> work) {
            return work;
        }
    }

    static class SharedPermits {
        @WithLock(name = "api", permits = 2, mode = LockMode.SHARED)
        void call() {}
    }

    static class TooManyPermits {
        @WithLock(name = "first")
        @WithLock(name = "api", permits = 257)
        void call() {}
    }

    @AutoClose
    private final TestApp app = new TestApp().start(WithLockTest.Transactions.class, Bank.class);

    private final Bank bank = app.bean(Bank.class);
    private final LockContext context = app.bean(LockContext.class);

    @Test
    void opposingTransfersOfEveryStyleAllGetThroughOneAtATime() throws Exception {
        Crowd inside = new Crowd();

        Threads.inParallel(12, thread -> {
            String from = thread % 2 == 0 ? "ann" : "bob";
            String to = thread % 2 == 0 ? "bob" : "ann";
            switch (thread % 3) {
                case 0 -> bank.transfer(from, to, () -> inside.visit().join());
                case 1 -> bank.transferLater(from, to, inside::visit).join();
                default ->
                    bank.transferReactively(from, to, Mono.fromFuture(inside::visit))
                            .block();
            }
        });

        assertThat(inside.most).hasValue(1);
        assertThat(List.of("ann", "bob")).allMatch(app::isFree);
    }

    @Test
    void callsOfEveryStyleShareThePermits() throws Exception {
        Crowd inside = new Crowd();
        CompletableFuture<Boolean> full = new CompletableFuture<>();
        inside.stayUntil = full;

        Future<Boolean> calls = Threads.start(() -> {
            Threads.inParallel(12, thread -> {
                switch (thread % 3) {
                    case 0 -> bank.call(() -> inside.visit().join());
                    case 1 -> bank.callLater(inside::visit).join();
                    default ->
                        bank.callReactively(Mono.fromFuture(inside::visit)).block();
                }
            });
            return true;
        });
        await().until(() -> inside.most.get() >= 3);
        full.complete(true);

        assertThat(calls).succeedsWithin(SOON);
        assertThat(inside.most).hasValue(3);
        assertThat(app.isFree("api")).isTrue();
    }

    @Test
    void aNestedCallReusesThePermitAndCannotHaveTheWholeName() throws Exception {
        assertThat(bank.call(() -> bank.call(() -> bank.call(() -> bank.call(() -> "inside")))))
                .isEqualTo("inside");
        assertThatIllegalStateException()
                .isThrownBy(() -> bank.call(() -> bank.transfer("abe", "api", () -> true)))
                .withMessageContaining("has a permit of the lock 'api'");
        assertThat(List.of("abe", "api")).allMatch(app::isFree);
    }

    @Test
    void aCallThatMissesOneLockKeepsNoneEvenInATransaction() {
        try (Lease rival = app.tryAcquire("zoe").orElseThrow()) {
            app.bean(TransactionTemplate.class).executeWithoutResult(transaction -> {
                assertThatThrownBy(() -> bank.copy("cat", rival.name(), () -> true))
                        .isInstanceOf(LockBusyException.class)
                        .hasMessageContaining("zoe");
                assertThat(app.isFree("cat")).isTrue();
            });
            assertThatThrownBy(() -> bank.copyReactively("cat", "zoe").block(SOON))
                    .isInstanceOf(LockBusyException.class);
            assertThat(app.isFree("cat")).isTrue();

            CompletableFuture<Boolean> waiting = bank.transferLater("zoe", "cat", CompletableFuture::new);
            assertThat(app.isFree("cat")).isFalse();
            waiting.cancel(false);
            await().until(() -> app.isFree("cat"));
        }
    }

    @Test
    void equalNamesCountOnceInTheStrongerMode() {
        assertThat(bank.copy("dan", "dan", () -> app.bean(LockManager.class).tryAcquire(LockRequest.shared("dan"))))
                .isEmpty();
        assertThat(app.isFree("dan")).isTrue();
    }

    @Test
    void theLeaseIsThatOfTheFirstAnnotationAndIsLostWithAnyLock() throws Exception {
        boolean interrupted = bank.transfer("yan", "eve", () -> {
            assertThat(context.lease().name()).isEqualTo("yan");
            lose("eve");
            try {
                return new CountDownLatch(1).await(10, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                return !context.lease().isHeld();
            }
        });

        assertThat(interrupted).isTrue();
        assertThat(Thread.interrupted()).isFalse();
        assertThat(List.of("yan", "eve")).allMatch(app::isFree);
    }

    @Test
    void permitsThatCannotWorkAreRefused() {
        assertThatThrownBy(() -> new TestApp().start(SharedPermits.class))
                .hasStackTraceContaining("Remove either the permits or mode = SHARED");
        assertThatThrownBy(() -> new TestApp().start(TooManyPermits.class))
                .hasStackTraceContaining("Use 1 to 256 permits");
        LockRequest whole = LockRequest.exclusive("api");
        assertThatIllegalArgumentException().isThrownBy(() -> whole.withPermits(0));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> whole.withPermits(2).withRange(1, 2));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> whole.withRange(1, 2).withPermits(2));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LockRequest.shared("api").withPermits(2));
    }

    private static void lose(String name) {
        GuardedCall.current().orElseThrow().holds().stream()
                .filter(hold -> hold.key().name().equals(name))
                .forEach(hold -> ((HeldLease) hold.lease()).lose(LossReason.REVOKED));
    }

    /** Counts the calls that are inside at once. */
    private static final class Crowd {
        final AtomicInteger most = new AtomicInteger();
        volatile CompletableFuture<Boolean> stayUntil = CompletableFuture.completedFuture(true);
        private final AtomicInteger now = new AtomicInteger();

        CompletableFuture<Boolean> visit() {
            most.accumulateAndGet(now.incrementAndGet(), Math::max);
            return stayUntil.thenApplyAsync(
                    over -> now.decrementAndGet() >= 0, CompletableFuture.delayedExecutor(10, TimeUnit.MILLISECONDS));
        }
    }
}
