package dev.singleinstance.internal.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestApp;
import dev.singleinstance.testing.TestJob;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/** The warning of a job that waits for one of the scheduler's threads. */
@ExtendWith(OutputCaptureExtension.class)
@Tag("slow")
class BusySchedulerTest {

    private static final Pattern WARNING =
            Pattern.compile("Job '(.+)' fired \\d+ ms late\\. .* spring.task.scheduling.pool.size");

    static class Waiting {
        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "cron")
        void cron() {}

        @SingleInstance(name = "registered cron")
        void registeredCron() {}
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
        }
    }

    private static List<String> warnedOf(CapturedOutput output) {
        return WARNING.matcher(output.getAll())
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    @Test
    void everyKindOfCronSaysThatItWaited(CapturedOutput output) {
        try (TestApp app = new TestApp().start(Waiting.class, Hog.class)) {
            await().untilAsserted(
                            () -> assertThat(warnedOf(output)).containsExactlyInAnyOrder("cron", "registered cron"));
        }
    }

    @Test
    void aWaitIsToldOnceAndASmallOneNotAtAll(CapturedOutput output) {
        ManualTime time = new ManualTime();
        TestJob job = Core.on(new MemoryStore(time), time, "a").job("job", 30_000);

        for (int late : List.of(999, 2000, 3000)) {
            Firing firing = new Firing(Trigger.CRON, time.now());
            time.advance(late);
            TestJob.finish(job.start(firing).orElseThrow(), null);
            time.advance(0);
        }

        assertThat(warnedOf(output)).containsExactly("job");
        assertThat(output).contains("fired 2000 ms late");
    }
}
