package dev.singleinstance.internal.handle;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobHandle;
import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Seen;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.publisher.Mono;

/** Pausing jobs and running them by hand, in real contexts. */
@ExtendWith(OutputCaptureExtension.class)
class JobSchedulerTest {

    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final Instant yesterday = Instant.now().truncatedTo(DAYS).minus(1, DAYS);

    static class Billing extends Probe {
        @Scheduled(cron = "${cron:0 0 9 * * *}", zone = "${zone:Asia/Tokyo}")
        @SingleInstance(name = "billing")
        void bill() {
            seen.add(context.scheduledAt().orElseThrow());
        }

        @Scheduled(fixedRateString = "${hours:2}", initialDelay = 1, timeUnit = TimeUnit.HOURS)
        @SingleInstance(name = "rate")
        void atRate() {}

        @SingleInstance(name = "tenant")
        void forTenant(String tenant) {}
    }

    @EnableAsync
    static class Kinds extends Probe {
        private final CountDownLatch go = new CountDownLatch(1);

        void letGo() {
            go.countDown();
        }

        @SingleInstance(name = "plain")
        void plain() throws InterruptedException {
            go.await();
        }

        @Async("threads")
        @SingleInstance(name = "async")
        void async() throws InterruptedException {
            go.await();
        }

        @Async("threads")
        @SingleInstance(name = "async stage")
        CompletableFuture<String> asyncStage() throws InterruptedException {
            go.await();
            return CompletableFuture.completedFuture("done");
        }

        @SingleInstance(name = "mono")
        Mono<Boolean> mono() {
            return Mono.fromCallable(() -> go.await(1, TimeUnit.MINUTES));
        }

        @Async("rejecting")
        @SingleInstance(name = "rejected")
        void rejected() {}

        @Async("discarding")
        @SingleInstance(name = "discarded")
        void discarded() {}

        @Async("queueing")
        @SingleInstance(name = "queued")
        void queued() {}

        @SingleInstance(name = "vetoed")
        void vetoed() {}
    }

    static class Executors {
        @Bean
        Executor threads() {
            return CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS, task -> new Thread(task).start());
        }

        @Bean
        Executor rejecting() {
            return task -> {
                throw new RejectedExecutionException("full");
            };
        }

        @Bean
        Executor discarding() {
            return task -> {};
        }

        @Bean
        Executor queueing(Seen seen) {
            return seen::add;
        }
    }

    @Aspect
    @Order(Ordered.HIGHEST_PRECEDENCE + 10)
    static class Veto {
        @Around("execution(void vetoed())")
        Object veto() {
            return null;
        }
    }

    private static JobHandle job(TestApp app, String name) {
        return app.bean(JobScheduler.class).job(name);
    }

    private static JobRunEvent outcomeOf(CompletableFuture<JobRunEvent> run) {
        return run.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void runsATickOfTheScheduleAndRefusesAnyOtherInstant(boolean scheduling) {
        try (TestApp app = (scheduling ? new TestApp() : new TestApp().withoutScheduling())
                .with("lock.steps.retention=7d")
                .start(Billing.class)) {
            JobHandle billing = job(app, "billing");

            JobRunEvent event = outcomeOf(billing.runTick(yesterday));

            assertThat(event.outcome()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(event.scheduledAt()).contains(yesterday);
            assertThat(app.seen().soFar()).contains(yesterday);
            assertThat(outcomeOf(job(app, "rate").runTick(yesterday.plus(2, HOURS)))
                            .outcome())
                    .isEqualTo(Outcome.SUCCEEDED);
            assertRefused(billing, yesterday.plus(3, DAYS), "is in the future");
            assertRefused(billing, Instant.MAX, "is in the future");
            assertRefused(billing, yesterday.minus(7, DAYS), "older than lock.steps.retention");
            assertRefused(billing, Instant.MIN, "older than lock.steps.retention");
            assertRefused(billing, yesterday.plusMillis(1), "is not one of its ticks");
            assertRefused(billing, yesterday.plus(9, HOURS), "Its schedule is 'cron 0 0 9 * * * Asia/Tokyo'");
            assertRefused(job(app, "rate"), yesterday.plus(1, HOURS), "Its schedule is 'fixedRate PT2H'");
        }
    }

    @Test
    void theRecordVouchesForATickThatThisInstancesScheduleLacks() {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                TestApp before = new TestApp().on(redis).start(Billing.class);
                TestApp off = new TestApp().on(redis).with("cron=-").start(Billing.class);
                TestApp changed = new TestApp()
                        .on(redis)
                        .withoutScheduling()
                        .with("zone=UTC")
                        .start(Billing.class)) {
            outcomeOf(job(before, "billing").runTick(yesterday));

            assertThat(outcomeOf(job(changed, "billing").runTick(yesterday)).outcome())
                    .isEqualTo(Outcome.SUCCEEDED);
            assertRefused(job(changed, "billing"), yesterday.minus(1, DAYS), "is not one of its ticks");
            assertThat(outcomeOf(job(off, "billing").runTick(yesterday.minus(2, DAYS)))
                            .outcome())
                    .isEqualTo(Outcome.SUCCEEDED);

            job(off, "billing").pause();
            assertThat(job(before, "billing").isPaused()).isTrue();
            assertThat(outcomeOf(job(before, "billing").runTick(yesterday)).outcome())
                    .isEqualTo(Outcome.SUCCEEDED);
            job(before, "billing").resume();
            assertThat(job(off, "billing").isPaused()).isFalse();
        }
    }

    @Test
    void whatCannotRunSaysWhy(CapturedOutput output) {
        try (TestApp app = new TestApp().with("cron=-").start(Billing.class)) {
            JobRunEvent event = outcomeOf(job(app, "billing").runNow());

            assertThat(event.outcome()).isEqualTo(Outcome.FAILED);
            assertThat(event.failure()).containsInstanceOf(NoSuchElementException.class);
            await().until(() -> output.getAll().contains("give one: with JobHandle.runTick"));
            assertRefused(job(app, "billing"), yesterday, "no cron or fixed rate that is switched on");
            assertThatIllegalStateException()
                    .isThrownBy(job(app, "tenant")::runNow)
                    .withMessageContaining("takes arguments");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> job(app, "biling"))
                    .withMessageContainingAll("no job 'biling'", "'billing'");
        }
    }

    @Test
    void everyKindOfMethodEndsWithItsOutcomeOnABackgroundThread() {
        List<String> kinds = List.of("plain", "async", "async stage", "mono");
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                TestApp app = new TestApp().on(redis).start(Kinds.class, Executors.class)) {
            List<CompletableFuture<String>> ends = kinds.stream()
                    .map(kind -> job(app, kind)
                            .runNow()
                            .thenApply(event -> event.outcome() + " on "
                                    + Thread.currentThread().getName()))
                    .toList();
            for (String kind : kinds) {
                await().until(() -> String.valueOf(redis.commands().get("lock:{lock:" + kind + "}:job"))
                        .contains("outcome=running"));
                assertThat(outcomeOf(job(app, kind).runNow()).outcome()).isEqualTo(Outcome.SKIPPED_BUSY);
            }
            assertThat(ends).noneMatch(CompletableFuture::isDone);

            app.bean(Kinds.class).letGo();

            await().until(() -> ends.stream().allMatch(CompletableFuture::isDone));
            assertThat(ends).extracting(CompletableFuture::join).containsOnly("SUCCEEDED on lock-worker");
        }
    }

    @Test
    void aCallThatNeverReachesItsJobFails() {
        CompletableFuture<JobRunEvent> queued;

        try (TestApp app = new TestApp().start(Kinds.class, Executors.class, Veto.class)) {
            assertFails(job(app, "rejected").runNow(), "did not accept task");
            assertFails(job(app, "vetoed").runNow(), "did not proceed");

            queued = job(app, "queued").runNow();
            await().until(() -> !app.seen().soFar().isEmpty());
            CompletableFuture<JobRunEvent> discarded = job(app, "discarded").runNow();
            await().until(() -> {
                System.gc();
                return discarded.isDone();
            });
            assertFails(discarded, "an executor dropped the call");
            assertThat(queued).isNotDone();
        }
        assertFails(queued, "The application closed");
    }

    @Test
    void aRunThatShutdownCutsShortIsNotLeftHanging() {
        CompletableFuture<JobRunEvent> run;
        try (TestApp app = new TestApp().with("lock.shutdown-timeout=0s").start(Endless.class)) {
            run = job(app, "endless").runNow();
            app.seen().next(Probe.Visit.class);
        }
        assertThat(outcomeOf(run).outcome()).isEqualTo(Outcome.ABANDONED);
    }

    static class Endless extends Probe {
        @SingleInstance(name = "endless")
        void run() throws InterruptedException {
            visit();
            new CountDownLatch(1).await();
        }
    }

    private static void assertFails(CompletableFuture<JobRunEvent> run, String message) {
        assertThat(run).failsWithin(PATIENCE).withThrowableThat().withMessageContaining(message);
    }

    private static void assertRefused(JobHandle job, Instant tick, String reason) {
        assertThatIllegalArgumentException().isThrownBy(() -> job.runTick(tick)).withMessageContaining(reason);
    }
}
