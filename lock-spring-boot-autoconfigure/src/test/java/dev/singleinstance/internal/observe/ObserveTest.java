package dev.singleinstance.internal.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.ObserveAutoConfiguration;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import dev.singleinstance.testing.TestJob;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;

/** Meters, events and warnings in real contexts. */
@ExtendWith(OutputCaptureExtension.class)
public class ObserveTest {

    @ImportAutoConfiguration(ObserveAutoConfiguration.class)
    public static class Observing {
        @Bean
        MeterRegistry meters() {
            return new SimpleMeterRegistry();
        }

        @Bean
        ObservationRegistry observations() {
            ObservationRegistry registry = ObservationRegistry.create();
            registry.observationConfig().observationHandler(context -> true);
            return registry;
        }
    }

    public static class Called {
        @SingleInstance(name = "job", ttl = "1s")
        public String run(Supplier<String> work) {
            return work.get();
        }
    }

    static class Listener extends Probe {
        @EventListener
        void on(JobRunEvent event) {
            seen.add(event);
            throw new IllegalStateException("from the test's listener");
        }
    }

    static class Nightly {
        @Scheduled(cron = "0 0 2 * * *", zone = "${zone}")
        @SingleInstance(name = "nightly", ttl = "1s")
        void run() {}
    }

    private static double runs(TestApp app, String outcome) {
        return app.bean(MeterRegistry.class)
                .get("lock.job.runs")
                .tags("job", "job", "outcome", outcome)
                .counter()
                .count();
    }

    @Test
    void everyFiringIsCountedAndPublishedWhateverTheListenerDoes() {
        try (TestApp app = new TestApp().start(Observing.class, Called.class, Listener.class)) {
            Called job = app.bean(Called.class);
            assertThat(app.bean(MeterRegistry.class).get("lock.job.runs").counters())
                    .as("each outcome, hand-overs and stops")
                    .hasSize(Outcome.values().length + 2);

            assertThat(job.run(() -> job.run(() -> "nested") + " "
                            + app.bean(ObservationRegistry.class)
                                    .getCurrentObservation()
                                    .getContextView()
                                    .getName()))
                    .isEqualTo("null lock.job.execution");
            assertThatIllegalStateException()
                    .isThrownBy(() -> job.run(() -> {
                        throw new IllegalStateException();
                    }));

            assertThat(app.seen().next(3))
                    .extracting("outcome")
                    .containsExactly(Outcome.SKIPPED_BUSY, Outcome.SUCCEEDED, Outcome.FAILED);
            assertThat(List.of(
                            runs(app, "skipped_busy"), runs(app, "succeeded"), runs(app, "failed"), runs(app, "lost")))
                    .containsExactly(1.0, 1.0, 1.0, 0.0);
            assertThat(app.bean(MeterRegistry.class)
                            .get("lock.job.duration")
                            .timer()
                            .count())
                    .isEqualTo(2);
        }
    }

    @Test
    void latenessRunsFromTheTickToTheStart() {
        ManualTime time = new ManualTime();
        MeterRegistry meters = new SimpleMeterRegistry();
        Core core = Core.on(new MemoryStore(time), time, "a");
        core.jobs().registry().addListener(new JobMeters(meters));
        TestJob job = core.job("job", 30_000);
        time.jump(1234);

        TestJob.finish(job.start(new Firing(Trigger.CRON, ManualTime.START)).orElseThrow(), null);
        TestJob.finish(job.start(Firing.direct()).orElseThrow(), null);

        var lateness = meters.get("lock.job.lateness").timer();
        assertThat(lateness.count()).isOne();
        assertThat(lateness.totalTime(TimeUnit.MILLISECONDS)).isEqualTo(1234);
    }

    @Test
    void locksAreMeteredWithoutTheirNames() {
        try (TestApp app = new TestApp().start(Observing.class, ManualTime.class)) {
            MeterRegistry meters = app.bean(MeterRegistry.class);
            int before = meters.getMeters().size();
            LockRequest request = LockRequest.exclusive("order:1")
                    .withTtl(Duration.ofSeconds(1))
                    .withMaxHold(Duration.ofMillis(800));
            assertThat(app.bean(LockManager.class).tryAcquire(request)).isPresent();
            assertThat(app.isFree("order:1")).isFalse();
            assertThat(meters.get("lock.leases.held").gauge().value()).isOne();

            app.bean(ManualTime.class).advance(900);

            assertThat(meters.get("lock.losses")
                            .tag("reason", "max_hold")
                            .counter()
                            .count())
                    .isOne();

            assertThat(meters.get("lock.acquisitions")
                            .tag("result", "busy")
                            .counter()
                            .count())
                    .isOne();
            assertThat(meters.get("lock.renewals")
                            .tag("result", "renewed")
                            .counter()
                            .count())
                    .isPositive();
            assertThat(meters.get("lock.wait").timer().count()).isEqualTo(2);
            assertThat(meters.getMeters()).hasSize(before);
        }
    }

    @Test
    @Tag("slow")
    void peersLearnOfASuccessAndOfADifferentZone(CapturedOutput output) {
        try (RedisServer server = RedisServer.start(ServerBuild.DEFAULT);
                TestApp one = new TestApp()
                        .on(server)
                        .with("zone=Etc/UTC")
                        .start(Observing.class, Called.class, Nightly.class)) {
            await().until(() -> server.commands().exists("lock:{lock:nightly}:job") == 1);
            try (TestApp other =
                    new TestApp().on(server).with("zone=Asia/Tokyo").start(Called.class, Nightly.class)) {
                long before = Instant.now().getEpochSecond();
                other.bean(Called.class).run(() -> "done");

                await().until(() -> one.bean(MeterRegistry.class)
                                .get("lock.job.last.success")
                                .tag("job", "job")
                                .timeGauge()
                                .value(TimeUnit.SECONDS)
                        >= before);
                await().until(() -> output.getAll()
                        .contains("this one has 'cron 0 0 2 * * * UTC', another 'cron 0 0 2 * * * Asia/Tokyo'"));
            }
        }
    }
}
