package dev.singleinstance.internal.aspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockLostException;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.WithLock;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.testing.FreezableTime;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Seen;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.reactivestreams.Publisher;
import org.springframework.beans.factory.annotation.Autowired;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** {@code @WithLock} on methods that return a {@code Mono}, a {@code Flux} or a stage that has to wait. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public class ReactiveLockTest {

    public static final Duration SOON = Duration.ofSeconds(10);

    static class Orders {
        @WithLock(name = "#{#name}")
        <T> Mono<T> now(String name, Mono<T> work) {
            return work;
        }

        @WithLock(name = "#{#name}", maxWait = "30s")
        <T> Mono<T> patiently(String name, Mono<T> work) {
            return work;
        }

        @WithLock(name = "#{#name}", maxWait = "50ms")
        <T> Mono<T> briefly(String name, Mono<T> work) {
            return work;
        }

        @WithLock(name = "#{#name}", mode = LockMode.SHARED)
        <T> Mono<T> shared(String name, Mono<T> work) {
            return work;
        }

        @WithLock(name = "#{#name}", interruptOnLoss = false)
        <T> Mono<T> finishing(String name, Mono<T> work) {
            return work;
        }

        @WithLock(name = "#{#name}")
        <T> Flux<T> many(String name, Supplier<Publisher<T>> work) {
            return Flux.from(work.get());
        }

        @WithLock(name = "#{#name}")
        <T> T blocking(String name, Supplier<T> work) {
            return work.get();
        }

        @WithLock(name = "#{#name}", maxWait = "30s")
        CompletableFuture<String> stage(String name, Supplier<String> work) {
            return CompletableFuture.completedFuture(work.get());
        }

        @WithLock(name = "advised")
        Mono<String> advised(String text) {
            return Mono.just(text);
        }
    }

    @Aspect
    static class Audit {
        @Autowired
        Seen seen;

        @Before(value = "execution(* advised(..)) && args(text)", argNames = "text")
        public void before(JoinPoint call, String text) {
            seen.add(call.getSignature().getName() + " " + text);
        }
    }

    @AutoClose
    private final TestApp app = new TestApp().start(Orders.class, Audit.class, FreezableTime.class);

    private final Orders orders = app.bean(Orders.class);

    @Test
    void eachSubscriptionTakesTheLockAndReleasesItBeforeTheResult() {
        Mono<Boolean> call = orders.now("a", Mono.fromCallable(() -> app.isFree("a")));

        assertThat(app.isFree("a")).isTrue();
        assertThat(call.map(inside -> inside + " " + app.isFree("a"))
                        .repeat(1)
                        .collectList()
                        .block(SOON))
                .containsExactly("false true", "false true");
    }

    @Test
    void aFluxKeepsTheLockToItsEnd() {
        Flux<Boolean> free = orders.many("b", () -> Flux.range(0, 3).delayElements(Duration.ofMillis(1)))
                .map(item -> app.isFree("b"));

        assertThat(free.collectList().block(SOON)).containsExactly(false, false, false);
        assertThat(app.isFree("b")).isTrue();
    }

    @Test
    void failuresAreSignalledUnchanged() {
        RuntimeException failure = new IllegalStateException("the method's own");

        assertThat(errorOf(orders.now("c", Mono.error(failure)))).isSameAs(failure);
        assertThat(errorOf(orders.many("c", () -> {
                    throw failure;
                })))
                .isSameAs(failure);
        assertThat(errorOf(orders.now(null, Mono.empty()))).isInstanceOf(IllegalArgumentException.class);
        try (Lease rival = app.tryAcquire("c").orElseThrow()) {
            assertThat(errorOf(orders.now(rival.name(), Mono.empty()))).isInstanceOf(LockBusyException.class);
            assertThat(errorOf(orders.briefly(rival.name(), Mono.empty()))).isInstanceOf(LockBusyException.class);
        }
    }

    @Test
    void waitersOnOneThreadAreServedInOrderAndOneAtATime() {
        List<Integer> turns = new CopyOnWriteArrayList<>();
        Lease rival = app.tryAcquire("d").orElseThrow();
        CompletableFuture<?> all = Flux.range(0, 100)
                .flatMap(i -> orders.patiently(
                        "d",
                        Mono.fromRunnable(() -> turns.add(i))
                                .then(Mono.delay(Duration.ZERO))
                                .doOnNext(tick -> turns.add(i))))
                .then()
                .toFuture();

        assertThat(turns).isEmpty();
        rival.close();

        assertThat(all).succeedsWithin(SOON);
        assertThat(turns).hasSize(200).isSorted();
    }

    @Test
    void aCancelReleasesOrLeavesTheQueue() {
        Disposable holder = orders.shared("e", Mono.never()).subscribe();
        Disposable waiter = orders.patiently("e", Mono.never()).subscribe();
        assertThat(errorOf(orders.shared("e", Mono.empty()))).isInstanceOf(LockBusyException.class);

        waiter.dispose();
        await().until(() -> errorOf(orders.shared("e", Mono.empty())) == null);
        holder.dispose();

        await().until(() -> app.isFree("e"));
        assertThat(orders.many("e", () -> Flux.range(0, 9))
                        .next()
                        .then(orders.now("e", Mono.just(1)))
                        .block(SOON))
                .isOne();
    }

    @Test
    void aCancelAtAnyMomentLeavesNoLockBehind() {
        for (int i = 0; i < 500; i++) {
            Lease rival = app.tryAcquire("f" + i).orElseThrow();
            Disposable waiter = orders.patiently(rival.name(), Mono.never()).subscribe();
            Schedulers.parallel().schedule(waiter::dispose);
            rival.close();
        }

        await().until(() -> IntStream.range(0, 500).allMatch(i -> app.isFree("f" + i)));
    }

    @Test
    void aCancelKeepsTheLockWhileTheMethodsCodeIsRunning() {
        CompletableFuture<Boolean> entered = new CompletableFuture<>();
        CompletableFuture<Boolean> mayEnd = new CompletableFuture<>();
        Disposable call = orders.now("g", Mono.fromCallable(() -> entered.complete(true) && mayEnd.join()))
                .subscribe();
        assertThat(entered).succeedsWithin(SOON);

        call.dispose();

        assertThat(app.isFree("g")).isFalse();
        mayEnd.complete(true);
        await().until(() -> app.isFree("g"));
    }

    @Test
    void aLossCancelsTheWorkUnlessItAskedToFinish() {
        Sinks.One<String> stopping = Sinks.one();
        Sinks.One<String> finishing = Sinks.one();
        CompletableFuture<String> stopped = orders.now("h", stopping.asMono()).toFuture();
        CompletableFuture<String> finished =
                orders.finishing("i", finishing.asMono()).toFuture();
        await().until(() -> stopping.currentSubscriberCount() + finishing.currentSubscriberCount() == 2);

        app.bean(FreezableTime.class).freeze();

        assertThat(stopped).failsWithin(SOON).withThrowableThat().withCauseInstanceOf(LockLostException.class);
        assertThat(stopping.currentSubscriberCount()).isZero();
        finishing.emitValue("done", Sinks.EmitFailureHandler.FAIL_FAST);
        assertThat(finished).succeedsWithin(SOON).isEqualTo("done");
    }

    @Test
    void aNestedCallReentersAndAnUpgradeIsRefused() {
        Mono<String> name = Mono.deferContextual(
                context -> Mono.just(context.get(LockContext.class).lease().name()));
        Mono<Boolean> free = Mono.fromCallable(() -> app.isFree("j"));

        assertThat(orders.now("j", orders.now("k", orders.shared("j", name))).block(SOON))
                .isEqualTo("j");
        assertThat(orders.now("j", orders.now("j", name).then(free)).block(SOON))
                .isFalse();
        assertThat(orders.blocking("j", () -> orders.now("j", name).then(free).block(SOON)))
                .isFalse();
        assertThat(errorOf(orders.shared("j", orders.patiently("j", name)))).isInstanceOf(IllegalStateException.class);
        assertThat(app.isFree("j")).isTrue();
    }

    @Test
    void aContextThatOutlivesItsCallGivesNoRightToTheLock() {
        ContextView stale =
                orders.now("l", Mono.<ContextView>deferContextual(Mono::just)).block(SOON);

        try (Lease rival = app.tryAcquire("l").orElseThrow()) {
            assertThat(errorOf(orders.now(rival.name(), Mono.empty()).contextWrite(stale)))
                    .isInstanceOf(LockBusyException.class);
        }
    }

    @Test
    void theApplicationsOwnAspectsStillWork() {
        assertThat(orders.advised("text").block(SOON)).isEqualTo("text");
        assertThat(app.seen().next(String.class)).isEqualTo("advised text");
    }

    @Test
    void aStageWaitsWithoutItsCallerAndOtherwiseKeepsItsThread() {
        assertThat(orders.stage("m", ReactiveLockTest::thread))
                .succeedsWithin(SOON)
                .isEqualTo(thread());
        Lease rival = app.tryAcquire("m").orElseThrow();

        CompletableFuture<String> cancelled = orders.stage("m", () -> {
            app.seen().add("ran after its cancel");
            return "";
        });
        CompletableFuture<String> waiting =
                orders.stage("m", () -> app.bean(LockContext.class).lease().name() + " " + app.isFree("m"));
        assertThat(waiting).isNotDone();
        cancelled.cancel(false);
        rival.close();

        assertThat(waiting).succeedsWithin(SOON).isEqualTo("m false");
        assertThat(app.seen().soFar()).isEmpty();
        assertThat(app.isFree("m")).isTrue();
    }

    @Test
    void noCodeOfTheApplicationRunsOnTheStoresThreads() {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                TestApp own = new TestApp().on(redis).start(Orders.class)) {
            Orders onRedis = own.bean(Orders.class);
            Lease rival = own.tryAcquire("n").orElseThrow();
            Mono<String> thread = Mono.fromCallable(ReactiveLockTest::thread);
            CompletableFuture<List<String>> threads = Flux.merge(
                            onRedis.patiently("n", thread),
                            onRedis.now("o", thread).then(thread),
                            onRedis.now("n", thread).onErrorResume(busy -> thread),
                            onRedis.briefly("n", thread)
                                    .onErrorResume(busy -> thread)
                                    .doFinally(end -> rival.close()),
                            Mono.fromFuture(() -> onRedis.stage("n", ReactiveLockTest::thread)))
                    .collectList()
                    .toFuture();

            assertThat(threads.orTimeout(10, TimeUnit.SECONDS).join())
                    .hasSize(5)
                    .containsOnly("lock-worker");
        }
    }

    static class OwnManager implements LockManager {
        @Autowired
        LeaseManager leases;

        @Autowired
        Seen seen;

        @Override
        public Optional<Lease> tryAcquire(LockRequest request) {
            return leases.forApplication().tryAcquire(request);
        }

        @Override
        public Optional<Lease> tryAcquire(LockRequest request, Duration maxWait) throws InterruptedException {
            seen.add("waits");
            try {
                return leases.forApplication().tryAcquire(request, maxWait).map(lease -> (Lease) Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {Lease.class},
                        (proxy, method, arguments) -> method.invoke(lease, arguments)));
            } catch (InterruptedException e) {
                seen.add("interrupted");
                throw e;
            }
        }
    }

    @Test
    void theApplicationsOwnManagerIsAskedInTheBackground() {
        try (TestApp own = new TestApp().start(Orders.class, OwnManager.class)) {
            Lease rival = own.tryAcquire("p").orElseThrow();
            Mono<Boolean> call = own.bean(Orders.class).patiently("p", Mono.fromCallable(() -> own.isFree("p")));

            Disposable cancelled = call.subscribe();
            assertThat(own.seen().next(1)).containsExactly("waits");
            cancelled.dispose();
            assertThat(own.seen().next(1)).containsExactly("interrupted");
            rival.close();

            assertThat(call.block(SOON)).isFalse();
            assertThat(own.isFree("p")).isTrue();
        }
    }

    @Test
    void aShutdownEndsTheWait() {
        CompletableFuture<?> waiting;
        try (TestApp own = new TestApp().start(Orders.class)) {
            waiting = own.bean(Orders.class)
                    .patiently(own.tryAcquire("q").orElseThrow().name(), Mono.empty())
                    .toFuture();
        }

        assertThat(waiting).failsWithin(SOON).withThrowableThat().withCauseInstanceOf(LockStoreException.class);
    }

    /** Null if there is none. */
    public static Throwable errorOf(Publisher<?> call) {
        return Flux.from(call)
                .then(Mono.<Throwable>empty())
                .onErrorResume(Mono::just)
                .block(SOON);
    }

    private static String thread() {
        return Thread.currentThread().getName();
    }
}
