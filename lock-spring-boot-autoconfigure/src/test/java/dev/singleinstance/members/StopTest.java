package dev.singleinstance.members;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.singleinstance.JobHandle;
import dev.singleinstance.JobRunDetails;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.LockContext;
import dev.singleinstance.LossReason;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.endpoint.JobsEndpoint;
import dev.singleinstance.internal.observe.ObserveTest.Observing;
import dev.singleinstance.members.Fleet.Billing;
import dev.singleinstance.members.Fleet.Call;
import dev.singleinstance.members.Fleet.Report;
import dev.singleinstance.members.Fleet.Script;
import dev.singleinstance.testing.TestApp;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.annotation.Scheduled;

/** Stopping a run from an instance that is not running it, on Redis. */
class StopTest {

    static class Nightly {
        @Autowired
        private Script script;

        @Scheduled(fixedRateString = "30d")
        @SingleInstance(name = "nightly", retries = 3, reruns = 3, retryDelay = "1ms", ttl = "1s")
        void run() throws InterruptedException {
            script.play(null);
        }
    }

    private static final String EXPOSED = "management.endpoints.web.exposure.include=singleinstance";

    @AutoClose
    private final Fleet fleet = new Fleet().onRedis();

    private TestApp operator(Class<?> job) {
        return fleet.start(
                fleet.instance("operator", "lock.workers=0", EXPOSED).withoutScheduling(), job, Observing.class);
    }

    private static Object read(TestApp app, String job, String path) {
        return JsonPath.read(
                app.bean(JobsEndpoint.class)
                        .job(job, null, null, null, null, null, null, null, null, null)
                        .getBody(),
                path);
    }

    @Test
    void theRunIsToldKeepsItsLockUntilItReturnsAndIsNotRepeated() throws Exception {
        TestApp operator = operator(Nightly.class);
        TestApp worker = fleet.instance("worker");
        JobHandle job = operator.bean(JobScheduler.class).job("nightly");
        assertThat(job.stop()).isFalse();
        CompletableFuture<LossReason> told = new CompletableFuture<>();
        CompletableFuture<Boolean> mayReturn = new CompletableFuture<>();
        CompletableFuture<LockContext> context = new CompletableFuture<>();
        fleet.onCall(call -> {
            context.join().lease().onLoss(told::complete);
            context.join().progress(4, 10);
            mayReturn.join();
            throw new IllegalStateException("from the test");
        });
        context.complete(fleet.start(worker, Nightly.class, Observing.class).bean(LockContext.class));
        fleet.calls(1);

        assertThat(job.stop()).isTrue();

        assertThat(told).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(LossReason.REVOKED);
        await().during(Duration.ofMillis(1500)).until(() -> !operator.isFree("nightly"));
        assertThat(read(operator, "nightly", "$.runs[0]['outcome','done','total']"))
                .isEqualTo(Map.of("outcome", "running", "done", 4L, "total", 10L));
        mayReturn.complete(true);
        assertThat(fleet.ended(1, Outcome.LOST)).singleElement().matches(run -> !run.willRunAgain());
        fleet.onlyCalls(1);
        assertThat(job.stop()).isFalse();
        assertThat(read(operator, "nightly", "$.history[0].stoppedBy")).isEqualTo("code on operator");
        assertThat(read(operator, "nightly", "$"))
                .asInstanceOf(InstanceOfAssertFactories.MAP)
                .doesNotContainKeys("trouble", "nextRetry", "rerunOwed");
        MeterRegistry meters = worker.bean(MeterRegistry.class);
        assertThat(meters.get("lock.job.runs").counters())
                .filteredOn(runs -> runs.count() > 0)
                .extracting(runs -> runs.getId().getTag("outcome"))
                .containsExactly("stopped");
        assertThat(fleet.redis().commands().get("lock:{lock:nightly}:job"))
                .as("what the release reads")
                .contains("evicted=true");
    }

    @Test
    void oneStopEndsAllShardsOfTheTickStartedOrNot() {
        fleet.holdIf(call -> true);
        TestApp operator = operator(Billing.class);
        fleet.start(
                fleet.instance(
                        "worker",
                        "lock.workers=2",
                        "lock.jobs.billing.shards=12",
                        "lock.jobs.billing.retries=3",
                        "lock.jobs.billing.retry-delay=1ms"),
                Billing.class);
        fleet.calls(2);

        assertThat(operator.bean(JobScheduler.class).job("billing").stop()).isTrue();

        fleet.ended(2, Outcome.LOST);
        fleet.onlyCalls(2);
        assertThat(read(operator, "billing", "$.runs[*].stoppedBy")).isEqualTo(List.of("code on operator"));
        assertThat(read(operator, "billing", "$.shards[?(@.waiting == true || @.failing == true)].shard"))
                .isEqualTo(List.of());
        assertThat(operator.bean(JobScheduler.class).job("billing").stop()).isFalse();
    }

    @Test
    void aKeysHandleStopsThatKeyAndTheJobsHandleAllThatRun() {
        fleet.holdIf(call -> !call.key().equals("later"));
        TestApp operator = operator(Report.class);
        fleet.start(fleet.instance("worker"), Report.class);
        JobScheduler scheduler = operator.bean(JobScheduler.class);
        assertThat(scheduler.job("report").stop()).isFalse();
        List.of("a", "b", "c").forEach(key -> scheduler.schedule("report", key, JobSchedule.once(Instant.now())));
        fleet.calls(3);
        assertThat(read(operator, "report", "$.runningKeys")).isEqualTo(3);

        assertThat(scheduler.job("report", "b").stop()).isTrue();
        assertThat(fleet.ended(1, Outcome.LOST))
                .extracting(run -> run.key().orElseThrow())
                .containsExactly("b");
        assertThat(scheduler.job("report").stop()).isTrue();
        assertThat(fleet.ended(3, Outcome.LOST)).noneMatch(JobRunDetails::willRunAgain);

        scheduler.schedule("report", "later", JobSchedule.once(Instant.now()));
        fleet.ended(1, Outcome.SUCCEEDED);
        assertThat(fleet.onlyCalls(4)).extracting(Call::attempt).containsOnly(1);
        assertThat(read(operator, "report", "$['runningKeys','failingKeys']"))
                .isEqualTo(Map.of("runningKeys", 0, "failingKeys", 0));
    }
}
