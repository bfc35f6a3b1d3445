package dev.singleinstance.internal.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/** The warning of a job that waits for one of the scheduler's threads. */
@ExtendWith(OutputCaptureExtension.class)
@Tag("slow")
class BusySchedulerTest {

    private static final Pattern WARNING =
            Pattern.compile("Job '(.+)' fired \\d+ ms late, .* spring.task.scheduling.pool.size");

    static class Waiting {
        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "cron")
        void cron() {}

        @Scheduled(fixedRate = 200)
        @SingleInstance(name = "rate")
        void rate() {}

        @Scheduled(fixedDelay = 200)
        @SingleInstance(name = "delay")
        void delay() {}

        @SingleInstance(name = "registered cron")
        void registeredCron() {}

        @SingleInstance(name = "registered rate")
        void registeredRate() {}

        @SingleInstance(name = "registered delay")
        void registeredDelay() {}
    }

    static class Hog implements SchedulingConfigurer {
        @Autowired
        Waiting waiting;

        @Scheduled(initialDelay = 300)
        void holdTheOnlyThread() throws InterruptedException {
            Thread.sleep(2500);
        }

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.addCronTask(waiting::registeredCron, "* * * * * *");
            registrar.addFixedRateTask(waiting::registeredRate, Duration.ofMillis(200));
            registrar.addFixedDelayTask(waiting::registeredDelay, Duration.ofMillis(200));
        }
    }

    static class SlowAtFirst extends Probe {
        private final AtomicBoolean first = new AtomicBoolean(true);

        @Autowired
        ConfigurableApplicationContext application;

        ConfigurableApplicationContext application() {
            return application;
        }

        @Scheduled(fixedRate = 100)
        @Scheduled(fixedRate = 150)
        @SingleInstance(name = "slow")
        void run() throws InterruptedException {
            Thread.sleep(first.getAndSet(false) ? 1400 : 0);
            visit();
        }
    }

    private final ManualTime time = new ManualTime();
    private final Job job =
            Core.on(new MemoryStore(time), time, "a").job("job", 30_000).job();

    private static List<String> warnedOf(CapturedOutput output) {
        return WARNING.matcher(output.getAll())
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    @Test
    void everyKindOfTaskSaysThatItWaited(CapturedOutput output) {
        try (TestApp app = new TestApp().start(Waiting.class, Hog.class)) {
            await().untilAsserted(() -> assertThat(warnedOf(output))
                    .containsExactlyInAnyOrder(
                            "cron", "rate", "delay", "registered cron", "registered rate", "registered delay"));
        }
    }

    @Test
    void neitherTheJobsOwnRunNorAStoppedContextCounts(CapturedOutput output) throws InterruptedException {
        try (TestApp app = new TestApp().start(SlowAtFirst.class)) {
            ConfigurableApplicationContext context = app.bean(SlowAtFirst.class).application();
            app.seen().next(3);

            context.stop();
            Thread.sleep(1400);
            context.start();

            app.seen().next(app.seen().soFar().size() + 3);
            assertThat(warnedOf(output)).isEmpty();
        }
    }

    @Test
    void aFreezeDoesNotCountAndAWaitIsToldOnce(CapturedOutput output) {
        LateStarts starts = new LateStarts(time);
        starts.start();
        LateStarts.Watch watch = starts.watchDelay(Duration.ofSeconds(1), Duration.ofSeconds(1));

        time.jump(60_000);
        time.advance(10);
        fire(watch);
        time.advance(1900);
        fire(watch);
        assertThat(warnedOf(output)).isEmpty();

        time.advance(3000);
        fire(watch);
        time.advance(4000);
        fire(watch);
        assertThat(warnedOf(output)).containsExactly("job");
        assertThat(output).contains("fired 2000 ms late");
    }

    private void fire(LateStarts.Watch watch) {
        try (LateStarts.Turn turn = watch.turn()) {
            turn.calls(job);
        }
    }
}
