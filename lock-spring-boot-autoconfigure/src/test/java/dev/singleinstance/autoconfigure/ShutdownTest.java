package dev.singleinstance.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.scheduling.annotation.Scheduled;

class ShutdownTest {

    @AutoClose
    private final RedisServer server = RedisServer.start(ServerBuild.DEFAULT);

    static class Work {
        final ConfigurableApplicationContext context;
        final CountDownLatch mayEnd = new CountDownLatch(1);
        final List<String> events = new CopyOnWriteArrayList<>();
        final AtomicInteger ticks = new AtomicInteger();
        volatile boolean stubborn;

        Work(ConfigurableApplicationContext context) {
            this.context = context;
        }
    }

    static class LongJob {
        private final Work work;

        LongJob(Work work) {
            this.work = work;
        }

        @Scheduled(initialDelay = 0)
        @SingleInstance(name = "long", ttl = "1500ms")
        void run() {
            work.events.add("started");
            while (true) {
                try {
                    work.mayEnd.await();
                    work.events.add("finished");
                    return;
                } catch (InterruptedException e) {
                    work.events.add("interrupted");
                    if (!work.stubborn) {
                        return;
                    }
                }
            }
        }
    }

    static class Ticker {
        private final Work work;

        Ticker(Work work) {
            this.work = work;
        }

        @Scheduled(fixedRate = 50)
        @SingleInstance(name = "ticker")
        void run() {
            work.ticks.incrementAndGet();
        }
    }

    private TestApp startLongJob(String... properties) {
        TestApp app = new TestApp()
                .on(server)
                .with(properties)
                .start(Work.class, LongJob.class, LifecycleAutoConfiguration.class);
        await().until(() -> app.bean(Work.class).events.contains("started"));
        return app;
    }

    private static Future<Boolean> closeInBackground(TestApp app) {
        return Threads.start(() -> {
            app.close();
            return true;
        });
    }

    private boolean isLocked() {
        return server.commands().exists("lock:long") == 1;
    }

    private String record() {
        return server.commands().get("lock:{lock:long}:job");
    }

    @Test
    void aJobFinishesUnderItsLeaseAndNoNewTickIsTaken() {
        TestApp app = startLongJob("spring.lifecycle.timeout-per-shutdown-phase=100ms");
        Work work = app.bean(Work.class);
        JobEngine jobs = app.bean(JobEngine.class);
        TestJob other = new TestJob(
                jobs, jobs.registry().define(new JobSettings(LockRequest.exclusive("other"), true, 0, Duration.ZERO)));
        CompletableFuture<Boolean> tickTaken = new CompletableFuture<>();
        work.context.addApplicationListener(event -> {
            if (event instanceof ContextClosedEvent) {
                Optional<Run> run = other.start(new Firing(Trigger.CRON, Instant.now()));
                run.ifPresent(started -> TestJob.finish(started, null));
                tickTaken.complete(run.isPresent());
            }
        });

        Future<Boolean> closing = closeInBackground(app);
        await().during(Duration.ofSeconds(2)).until(() -> isLocked() && !closing.isDone());
        work.mayEnd.countDown();

        assertThat(closing).succeedsWithin(Duration.ofSeconds(10));
        assertThat(tickTaken).isCompletedWithValue(false);
        assertThat(work.events).containsExactly("started", "finished");
        assertThat(isLocked()).isFalse();
        assertThat(record()).contains("outcome=succeeded");
    }

    @Test
    void aJobThatOutlastsTheTimeoutIsInterruptedAndReleases() {
        TestApp app = startLongJob("lock.shutdown-timeout=200ms");
        Work work = app.bean(Work.class);

        app.close();

        assertThat(work.events).containsExactly("started", "interrupted");
        assertThat(isLocked()).isFalse();
        try (TestApp survivor = new TestApp().on(server).withoutScheduling().start(Work.class, LongJob.class)) {
            await().until(() -> record().contains("outcome=abandoned"));
        }
    }

    /** Stops ahead of the jobs, in the phase of Boot's graceful web shutdown, and lasts until the job has ended. */
    static class SlowRequests implements SmartLifecycle {
        private final Work work;

        SlowRequests(Work work) {
            this.work = work;
        }

        @Override
        public void start() {}

        @Override
        public void stop() {
            await().until(() -> work.events.contains("interrupted"));
            work.events.add("requests ended");
        }

        @Override
        public boolean isRunning() {
            return true;
        }

        @Override
        public int getPhase() {
            return SmartLifecycle.DEFAULT_PHASE - 1024;
        }
    }

    @Test
    void theTimeoutCountsFromTheCloseEventAndDoesNotWaitForEarlierPhases() {
        TestApp app = new TestApp()
                .on(server)
                .with("lock.shutdown-timeout=200ms")
                .start(Work.class, LongJob.class, SlowRequests.class);
        Work work = app.bean(Work.class);
        await().until(() -> work.events.contains("started"));

        app.close();

        assertThat(work.events).containsExactly("started", "interrupted", "requests ended");
        assertThat(isLocked()).isFalse();
    }

    @Test
    void theLockOfAJobThatIgnoresItsInterruptIsLeftToExpire() {
        TestApp app = startLongJob(
                "lock.shutdown-timeout=0s",
                "lock.jobs.long.ttl=30s",
                "spring.lifecycle.timeout-per-shutdown-phase=100ms");
        Work work = app.bean(Work.class);
        work.stubborn = true;
        try {
            app.close();
            assertThat(work.events).contains("interrupted").doesNotContain("finished");
            assertThat(isLocked()).isTrue();
        } finally {
            work.mayEnd.countDown();
        }
    }

    @Test
    void aStoppedContextStartsAgainAndAClosedOneLeavesNoThread() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        try (TestApp app = new TestApp().on(server).start(Work.class, Ticker.class)) {
            Work work = app.bean(Work.class);
            await().until(() -> work.ticks.get() > 0);
            work.context.stop();
            int stoppedAt = work.ticks.get();
            server.restart();

            work.context.start();

            await().until(() -> work.ticks.get() > stoppedAt + 1);
        }
        await().untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(
                        thread -> !before.contains(thread) && thread.getName().startsWith("lock-")));
    }
}
