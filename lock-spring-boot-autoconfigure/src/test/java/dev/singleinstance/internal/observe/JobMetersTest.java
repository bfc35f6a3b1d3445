package dev.singleinstance.internal.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class JobMetersTest {

    private static final long HOUR = Duration.ofHours(1).toMillis();

    private final ManualTime time = new ManualTime();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final Core core = Core.on(new MemoryStore(time), time, "a");
    private final TestJob job = core.job("job", 30_000);

    @Test
    void theyCountMissedTicksAndSayWhenTheJobIsDue() {
        core.jobs().registry().addListener(new JobMeters(meters));
        core.jobs()
                .registry()
                .addTrigger(
                        job.job(), Core.schedule("cron 0 0 * * * * UTC").all().get(0), firing -> {});
        core.jobs().startRecovery();
        time.advance(HOUR);
        TestJob.finish(job.start(new Firing(Trigger.CRON, time.now())).orElseThrow(), null);
        time.advance(HOUR / 2);
        assertThat(meters.get("lock.job.due").timeGauge().value(TimeUnit.SECONDS))
                .isEqualTo((double) ManualTime.START.plusMillis(2 * HOUR).getEpochSecond());

        job.setPaused(true);
        time.advance(HOUR);

        assertThat(meters.get("lock.job.due").timeGauge().value()).isNaN();
        assertThat(meters.get("lock.job.missed")
                        .tag("cause", "paused")
                        .counter()
                        .count())
                .isOne();
    }
}
