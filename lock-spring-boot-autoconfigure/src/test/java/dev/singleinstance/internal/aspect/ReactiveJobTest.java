package dev.singleinstance.internal.aspect;

import static dev.singleinstance.internal.aspect.ReactiveLockTest.SOON;
import static dev.singleinstance.internal.aspect.ReactiveLockTest.errorOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Seen;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.event.EventListener;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;

/** {@code @SingleInstance} on methods that return a {@code Mono} or a {@code Flux}. */
@Tag("slow")
class ReactiveJobTest {

    @AutoClose
    private final TestApp app = new TestApp();

    abstract static class Base extends Probe {
        /** Reports from another thread than the method's. */
        Mono<Void> visitLater() {
            return Mono.delay(Duration.ofMillis(1))
                    .then(Mono.deferContextual(reactor -> Mono.fromRunnable(() -> {
                        LockContext run = reactor.get(LockContext.class);
                        seen.add(new Visit(
                                run.lease().name(), !isFree(run.lease().name()), run.scheduledAt(), ""));
                    })));
        }
    }

    static class Events {
        final List<Outcome> outcomes = new CopyOnWriteArrayList<>();

        @EventListener
        void on(JobRunEvent event) {
            outcomes.add(event.outcome());
        }
    }

    static class EverySecond extends Base {
        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "job")
        @WithLock(name = "ledger", maxWait = "10s")
        Flux<Void> run() {
            return visitLater().flux();
        }
    }

    @Test
    void twoInstancesRunEachTickOnceAndHonourAPause() {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                TestApp first = new TestApp().on(redis).start(EverySecond.class, Events.class);
                TestApp second = new TestApp().on(redis).start(EverySecond.class)) {
            Supplier<List<Probe.Visit>> visits = () -> Stream.of(first, second)
                    .flatMap(instance -> instance.seen().soFar().stream())
                    .map(Probe.Visit.class::cast)
                    .toList();
            int before = visits.get().size();
            await().until(() -> visits.get().size() >= before + 2);
            JobEngine jobs = first.bean(JobEngine.class);

            jobs.setPaused(jobs.registry().find("job").orElseThrow().id(), true).join();

            await().until(() -> first.bean(Events.class).outcomes.contains(Outcome.SKIPPED_PAUSED));
            assertThat(visits.get())
                    .doesNotHaveDuplicates()
                    .allMatch(visit -> visit.name().equals("ledger")
                            && visit.locked()
                            && visit.tick().isPresent());
        }
    }

    static class Daily extends Base {
        @Scheduled(cron = "0 0 0 * * *", zone = "UTC")
        @SingleInstance(name = "daily", ttl = "1s", reruns = 1, catchUpWithin = "${within:}")
        Mono<Void> run() {
            return visitLater();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aMissedOrAbandonedTickIsRun(boolean catchesUp) {
        Instant today = Instant.now().minusSeconds(2).truncatedTo(ChronoUnit.DAYS);
        Instant earlier = today.minus(Duration.ofDays(3));
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT)) {
            redis.commands()
                    .set(
                            "lock:{lock:daily}:job",
                            ("v=1 rev=1 schedule=cron%200%200%200%20*%20*%20*%20UTC since=@ cron=@"
                                            + " | id=1 trigger=cron tick=@ by=dead start=@ outcome=running")
                                    .replace("@", earlier.toString()));
            try (TestApp own = new TestApp()
                    .on(redis)
                    .with("within=" + (catchesUp ? "2d" : ""))
                    .start(Daily.class)) {
                assertThat(own.seen().next(Probe.Visit.class).tick()).contains(catchesUp ? today : earlier);
            }
        }
    }

    @Test
    void anOperatorsRunIsSubscribedTo() {
        app.withoutScheduling().start(Daily.class);

        assertThat(app.bean(JobScheduler.class).job("daily").runNow()).succeedsWithin(SOON);
        assertThat(app.seen().next(1)).containsExactly(new Probe.Visit("daily", true, Optional.empty(), ""));
    }

    static class ByHand extends Base {
        @SingleInstance(name = "job")
        Mono<Void> run() {
            return visitLater();
        }
    }

    static class Registering implements SchedulingConfigurer {
        @Autowired
        ByHand job;

        @Autowired
        LockManager locks;

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            Lease inTheWay = locks.tryAcquire(LockRequest.exclusive("job")).orElseThrow();
            registrar.addFixedRateTask(
                    () -> job.run().doFinally(skipped -> inTheWay.close()).subscribe(), Duration.ofHours(1));
        }
    }

    @Test
    void theTickOfATaskThatWasRegisteredByHandStartsLate() {
        app.start(ByHand.class, Registering.class);

        assertThat(app.seen().next(Probe.Visit.class).tick()).isPresent();
    }

    static class Resubscribing implements SchedulingConfigurer {
        @Autowired
        ByHand job;

        @Autowired
        Seen seen;

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.addFixedRateTask(
                    () -> job.run().repeat(1).doFinally(seen::add).subscribe(), Duration.ofHours(1));
        }
    }

    @Test
    void aSecondSubscriptionDoesNotRunTheTickAgain() {
        app.start(ByHand.class, Resubscribing.class);
        assertThat(app.seen().next(2)).last().isEqualTo(SignalType.ON_COMPLETE);
    }

    static class Troubled {
        @SingleInstance(name = "job")
        @WithLock(name = "ledger", maxWait = "10s")
        Mono<Void> run(Runnable body, Runnable work) {
            body.run();
            return Mono.fromRunnable(work);
        }
    }

    @Test
    void aFatalErrorReachesTheSubscriberAndFreesTheLock() {
        Mono<Void> call = app.start(Troubled.class).bean(Troubled.class).run(() -> {}, () -> {
            throw new NoClassDefFoundError("from the test");
        });
        assertThat(call.toFuture())
                .failsWithin(SOON)
                .withThrowableThat()
                .withRootCauseInstanceOf(NoClassDefFoundError.class);
        assertThat(app.isFree("job")).isTrue();
    }

    @Test
    void aCancelKeepsTheJobsLockWhileTheBodyRunsUnderAnInnerLock() {
        CompletableFuture<Boolean> proceed = new CompletableFuture<>();
        var call = app.start(Troubled.class)
                .bean(Troubled.class)
                .run(
                        () -> {
                            app.seen().add("in the body");
                            proceed.join();
                        },
                        () -> {})
                .subscribe();
        app.seen().next(1);
        call.dispose();
        await().during(Duration.ofMillis(200)).until(() -> !app.isFree("job"));
        proceed.complete(true);
        await().until(() -> app.isFree("job"));
    }

    static class Hanging extends Base {
        @Scheduled(fixedDelayString = "1h")
        @SingleInstance(name = "job", maxRuntime = "${max:}")
        Mono<Object> run() {
            return Mono.never()
                    .doOnSubscribe(subscription -> seen.add("started"))
                    .doOnCancel(() -> seen.add("cancelled"));
        }
    }

    @Test
    void maxRuntimeCancelsAHungJob() {
        app.with("max=300ms").start(Hanging.class, Events.class);

        assertThat(app.seen().next(2)).containsExactly("started", "cancelled");
        await().until(() -> app.bean(Events.class).outcomes.equals(List.of(Outcome.LOST)));
        assertThat(app.isFree("job")).isTrue();
    }

    @Test
    void aShutdownCancelsAJobThatOutlastsItsTimeOut() {
        Seen seen = app.with("lock.shutdown-timeout=50ms").start(Hanging.class).seen();
        assertThat(seen.next(1)).containsExactly("started");

        app.close();

        assertThat(seen.soFar()).containsExactly("cancelled");
    }

    @EnableResilientMethods
    static class Retried extends Base {
        @Retryable(maxRetries = 1, delay = 1)
        @Scheduled(fixedRateString = "1h")
        @SingleInstance(name = "job")
        Mono<Void> run() {
            return visitLater().then(Mono.error(new IllegalStateException("the job's own")));
        }
    }

    @Test
    void aRetryRunsTheSameTick() {
        app.start(Retried.class, Events.class);

        Probe.Visit first = app.seen().next(Probe.Visit.class);
        assertThat(first.tick()).isPresent();
        assertThat(app.seen().next(1)).containsExactly(first);
        await().until(() -> app.bean(Events.class).outcomes.equals(List.of(Outcome.FAILED, Outcome.FAILED)));
    }

    static class Direct {
        @SingleInstance(name = "job")
        <T> Mono<T> job(Mono<T> work) {
            return work;
        }

        @WithLock(name = "job")
        <T> Mono<T> lock(Mono<T> work) {
            return work;
        }
    }

    @Test
    void aSkippedCallIsEmptyUnlessItRetriesAFailure() {
        Direct direct = app.start(Direct.class).bean(Direct.class);
        RuntimeException failure = new IllegalStateException("the job's own");
        Mono<String> succeeding = direct.job(direct.lock(Mono.just("ran")));
        Mono<String> failing = direct.job(Mono.error(failure));
        assertThat(succeeding.repeat(1).collectList().block(SOON)).containsExactly("ran", "ran");
        assertThat(errorOf(failing)).isSameAs(failure);

        CompletableFuture<Boolean> running = new CompletableFuture<>();
        var rival = direct.job(Mono.never().doOnSubscribe(subscription -> running.complete(true)))
                .subscribe();
        assertThat(running).succeedsWithin(SOON);

        assertThat(succeeding.blockOptional(SOON)).isEmpty();
        assertThat(errorOf(failing)).isSameAs(failure);
        rival.dispose();
        await().until(() -> app.isFree("job"));
    }
}
