package dev.singleinstance.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.internal.endpoint.EndpointClient.Reply;
import dev.singleinstance.internal.observe.ObserveTest.Observing;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.members.Fleet;
import dev.singleinstance.members.Fleet.Billing;
import dev.singleinstance.members.Fleet.Call;
import dev.singleinstance.members.Fleet.Report;
import dev.singleinstance.members.ShiftedTime;
import dev.singleinstance.testing.RedisMonitor;
import dev.singleinstance.testing.TestApp;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What operators see of keys and shards, and can do to them. */
@org.junit.jupiter.api.Tag("slow")
@ExtendWith(OutputCaptureExtension.class)
class MembersEndpointTest {

    private static final String ODD = "a/b {c}\n";
    private static final Instant HOUR = Instant.parse("2030-01-07T01:00:00Z");
    private static final JobSchedule HOURLY = JobSchedule.every(Duration.ofHours(1));

    @AutoClose
    private final Fleet fleet = new Fleet().onRedis();

    private final ShiftedTime clock = fleet.clockAt(HOUR.minusSeconds(1800));
    private TestApp app;
    private EndpointClient jobs;
    private EndpointClient locks;

    private void start(TestApp instance, Class<?> job) {
        app = fleet.start(instance.with(EndpointClient.EXPOSED), Observing.class, job);
        jobs = new EndpointClient(app.bean(JobsEndpoint.class), "ann");
        locks = new EndpointClient(app.bean(LocksEndpoint.class), "ann");
    }

    private void startWithKeys(String... keys) {
        start(fleet.instance("a", "lock.ttl=2s", "lock.jobs.report.reruns=1").withBean(clock), Report.class);
        Stream.of(keys).forEach(key -> app.bean(JobScheduler.class).schedule("report", key, HOURLY));
    }

    @Test
    void keysArePagedAndTheFailingOnesFoundUntilTheySucceed() {
        startWithKeys("a", ODD, "b", "c", "d");
        Reply first = jobs.call("job", "job=report", "limit=1");
        assertThat(first.all("$.keys[*]['key','schedule','nextTick']"))
                .containsExactly(Map.of("key", "a", "schedule", "every PT1H", "nextTick", HOUR.toString()));
        assertThat(first.at("$.hasFailingKeys")).isEqualTo(false);
        Reply rest = jobs.call("job", "job=report", "limit=4", "from=" + first.at("$.keysNext"));
        assertThat(rest.all("$.keys[*].key")).containsExactly(ODD, "b", "c", "d");
        assertThat(rest.all("$..keysNext")).isEmpty();

        fleet.failIf(call -> call.tick().equals(HOUR) && Set.of(ODD, "d").contains(call.key()));
        clock.set(HOUR);
        fleet.ended(2, Outcome.FAILED);

        assertThat(jobs.call("jobs").at("$.jobs[0].hasFailingKeys")).isEqualTo(true);
        Reply failing = jobs.call("job", "job=report", "failing=true");
        assertThat(failing.all("$.keys[*].key")).containsExactly(ODD, "d");
        assertThat(failing.all("$.keys[*].lastRun.outcome")).containsOnly("failed");
        await().untilAsserted(() -> assertThat(
                        jobs.call("job", "job=report", "key=" + ODD).all("$.history[*].message"))
                .containsExactly("from the test"));

        fleet.ended(3, Outcome.SUCCEEDED);
        clock.set(HOUR.plusSeconds(3600));
        fleet.ended(8, Outcome.SUCCEEDED);
        assertThat(jobs.call("jobs").at("$.jobs[0].hasFailingKeys")).isEqualTo(false);
        Reply key = jobs.call("job", "job=report", "key=" + ODD);
        assertThat(key.all("$.history[*].outcome")).containsExactly("succeeded", "failed");
        assertThat(List.of(key.at("$.name"), key.at("$.key"))).containsExactly("report", ODD);
    }

    @Test
    void aRequestReadsOnlyTheKeysThatItShowsAndTheTenDueFirst() {
        startWithKeys(IntStream.range(100, 400).mapToObj(n -> "tenant-" + n).toArray(String[]::new));

        try (RedisMonitor monitor = fleet.redis().monitor()) {
            jobs.call("jobs");
            jobs.call("job", "job=report", "failing=true");
            jobs.call("job", "job=report", "from=tenant-399");

            assertThat(monitor.lines().toString()).contains("tenant-399").doesNotContainPattern("tenant-(1[1-9]|2)");
        }
        assertThat(jobs.call("job", "job=report", "limit=" + Integer.MAX_VALUE).at("$.keysNext"))
                .isEqualTo("tenant-300");
    }

    @Test
    void actionsTakeAKey(CapturedOutput output) {
        startWithKeys(ODD, "other");

        assertThat(jobs.call("act", "job=report", "action=pause", "key=" + ODD).at("$.paused"))
                .isEqualTo(true);
        assertThat(jobs.call("job", "job=report").all("$.keys[*].paused")).containsExactly(true, false);
        Reply run =
                jobs.call("act", "job=report", "action=run", "key=" + ODD, "scheduledAt=" + HOUR.minusSeconds(3600));
        assertThat(List.of(run.status(), run.at("$.job"), run.at("$.key"))).containsExactly(202, "report", ODD);
        assertThat(jobs.call("act", "job=report", "action=resume", "key=" + ODD).at("$.paused"))
                .isEqualTo(false);

        assertThat(fleet.calls(1)).containsExactly(new Call("a", ODD, HOUR.minusSeconds(3600), 1, 0, 1));
        assertThat(output.getAll()).contains("Job 'report' key 'a/b {c}%0A' was paused by an operator, 'ann'");
    }

    @Test
    void badRequestsAreRefusedAndStoreNothing() {
        startWithKeys();

        assertThat(List.of(
                        jobs.call("job", "job=report", "key= "),
                        jobs.call("job", "job=report", "from=\ud83d"),
                        jobs.call("job", "job=report", "shard=0"),
                        jobs.call("act", "job=report", "action=pause", "key="),
                        jobs.call("act", "job=report", "action=run"),
                        locks.call("lock", "name=report", "key=\ud83d"),
                        locks.call("lock", "name=" + JobId.key("report", "acme").name())))
                .extracting(Reply::status)
                .containsOnly(400);
        assertThat(jobs.call("job", "job=report", "key=typo").status()).isEqualTo(404);
        assertThat(jobs.call("act", "job=report", "action=pause", "key=typo").status())
                .isEqualTo(404);
        assertThat(fleet.redis().commands().keys("*")).containsExactly("lock:{lock:report}:job");
    }

    @Test
    void theLockOfAKeyIsShownAndForceReleasedByJobAndKey() {
        startWithKeys(ODD);
        fleet.holdIf(call -> true);
        clock.set(HOUR);
        fleet.calls(1);

        Reply all = locks.call("locks");
        assertThat(all.all("$.locks[*]['name','key']")).containsExactly(Map.of("name", "report", "key", ODD));
        String digest = "digest=" + all.at("$.locks[0].holders[0].digest");
        assertThat(locks.call("lock", "name=report", "key=" + ODD).all("$.holders"))
                .hasSize(1);
        assertThat(jobs.call("job", "job=report", "key=" + ODD).all("$.holders"))
                .hasSize(1);
        assertThat(jobs.call("act", "job=report", "action=run", "key=" + ODD).status())
                .isEqualTo(409);
        assertThat(locks.call("forceRelease", "name=report", digest).status()).isEqualTo(409);

        assertThat(locks.call("forceRelease", "name=report", "key=" + ODD, digest)
                        .at("$.key"))
                .isEqualTo(ODD);

        fleet.ended(1, Outcome.LOST);
        fleet.onlyCalls(1);
    }

    @Test
    void metersCountKeysUnderTheirJob() {
        startWithKeys("acme", "other");
        MeterRegistry meters = app.bean(MeterRegistry.class);
        List<Meter.Id> before = meters.getMeters().stream()
                .map(Meter::getId)
                .filter(id -> id.getName().startsWith("lock."))
                .toList();
        fleet.failIf(call -> call.key().equals("other"));

        clock.set(HOUR.plusSeconds(3600));

        await().untilAsserted(() -> {
            assertThat(meters.get("lock.job.runs")
                            .tags("job", "report", "outcome", "succeeded")
                            .counter()
                            .count())
                    .isOne();
            assertThat(meters.get("lock.job.runs")
                            .tags("job", "report", "outcome", "failed")
                            .counter()
                            .count())
                    .isOne();
            assertThat(meters.get("lock.job.missed").counters().stream()
                            .mapToDouble(Counter::count)
                            .sum())
                    .isEqualTo(2);
        });
        assertThat(meters.getMeters().stream().map(Meter::getId).filter(id -> !before.contains(id)))
                .allSatisfy(id -> assertThat(id.getTags().toString()).doesNotContain("acme", "other"));
    }

    @Test
    void aShardedJobShowsItsOpenTickAndEachShard() {
        CountDownLatch mayEnd = new CountDownLatch(1);
        fleet.onCall(call -> {
            if (fleet.calls().size() == 1) {
                throw new IllegalStateException("from the test");
            }
            mayEnd.await();
        });
        start(fleet.instance("a", "lock.workers=1", "lock.shutdown-timeout=0s"), Billing.class);
        List<Call> calls = fleet.calls(2);

        Reply job = await().until(
                        () -> jobs.call("job", "job=billing"),
                        seen -> seen.all("$.shards[?(@.waiting == true)]").size() == 2);
        assertThat(job.at("$.openTick.scheduledAt"))
                .isEqualTo(calls.get(0).tick().toString());
        assertThat(job.all("$.shards[?(@.failing == true)].shard"))
                .containsExactly(calls.get(0).shard());
        assertThat(job.all("$.shards[?(@.lastRun.outcome == 'running')].shard"))
                .containsExactly(calls.get(1).shard());
        assertThat(jobs.call("jobs").all("$.jobs[*].shardCount")).containsExactly(4);
        assertThat(jobs.call("jobs").all("$.jobs[*].shards")).isEmpty();
        await().untilAsserted(() -> assertThat(
                        jobs.call("job", "job=billing", "shard=" + calls.get(0).shard())
                                .all("$.history[*].message"))
                .containsExactly("from the test"));
        assertThat(Stream.of("shard=-1", "shard=1024", "key=a", "failing=true")
                        .map(bad -> jobs.call("job", "job=billing", bad).status()))
                .containsOnly(400);

        mayEnd.countDown();
        Reply ended = await().until(
                        () -> jobs.call("job", "job=billing"),
                        seen -> seen.all("$..openTick").isEmpty());
        assertThat(ended.all("$.runs[*].outcome")).containsExactly("failed");
    }
}
