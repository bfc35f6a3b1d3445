package dev.singleinstance.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.endpoint.EndpointClient.Reply;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.observe.ObserveTest.Observing;
import dev.singleinstance.members.Fleet;
import dev.singleinstance.members.Fleet.Report;
import dev.singleinstance.members.ShiftedTime;
import dev.singleinstance.testing.RedisMonitor;
import dev.singleinstance.testing.TcpProxy;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.Scheduled;

/** What an operator is told about what is wrong, on a real Redis. */
@Tag("slow")
class OverviewTest {
    private static final Instant HOUR = Instant.parse("2030-01-07T01:00:00Z");

    static class Hourly {
        @Scheduled(cron = "0 0 * * * *", zone = "UTC")
        @SingleInstance(name = "hourly")
        void run() {}
    }

    @AutoClose
    private final Fleet fleet = new Fleet().onRedis();

    private final ShiftedTime clock = fleet.clockAt(HOUR.minusSeconds(1800));
    private TestApp app;
    private EndpointClient jobs;

    private void start(Class<?> job, String... properties) {
        app = fleet.start(
                fleet.instance("a", properties).with(EndpointClient.EXPOSED).withBean(clock), Observing.class, job);
        jobs = new EndpointClient(app.bean(JobsEndpoint.class), "ann");
    }

    private void define(String name) {
        app.bean(JobEngine.class)
                .registry()
                .define(new JobSettings(LockRequest.exclusive(name), true, 0, Duration.ZERO));
    }

    private void store(String name, String record) {
        fleet.redis().commands().set("lock:{lock:" + name + "}:job", record);
    }

    private static String endedAs(String outcome) {
        return "v=1 rev=1 | id=1 trigger=cron tick=2030-01-07T00:00:00Z by=b start=2030-01-07T00:00:00Z outcome="
                + outcome;
    }

    @Test
    void troubledJobsComeFirstAndOnlyThoseShownAreRead() {
        // So that no second look at the jobs falls into the test.
        start(Report.class, "lock.ttl=10m");
        store("job-1990", endedAs("failed"));
        store("job-1991", endedAs("lost"));
        store("job-1992", endedAs("abandoned"));
        store("job-1993", "v=2");
        store("job-1994", "v=1 rev=1 paused=true");
        IntStream.range(1000, 2000).forEach(n -> define("job-" + n));
        app.bean(JobScheduler.class).schedule("report", "acme", JobSchedule.every(Duration.ofHours(1)));
        fleet.failIf(call -> true);
        clock.set(HOUR);

        Reply first = await().until(
                        () -> jobs.call("jobs", "limit=6"),
                        seen -> seen.at("$.troubled").equals(5)
                                && seen.at("$.paused").equals(1L));
        assertThat(first.at("$.total")).isEqualTo(1001);
        assertThat(first.all("$.jobs[*].name"))
                .containsExactly("job-1993", "job-1992", "job-1991", "job-1990", "report", "job-1000");
        assertThat(first.all("$.jobs[*].trouble"))
                .containsExactly("unreadable", "abandoned", "lost", "failing", "failing");
        try (RedisMonitor monitor = fleet.redis().monitor()) {
            Reply found = jobs.call("jobs", "search=JOB-15", "offset=98", "limit=5");

            assertThat(found.at("$.matching")).isEqualTo(100);
            assertThat(found.all("$.jobs[*].name")).containsExactly("job-1598", "job-1599");
            assertThat(monitor.lines().toString())
                    .contains("job-1598")
                    .doesNotContain("job-10", "job-150", "job-1597", "SCAN");
        }
        assertThat(jobs.call("jobs", "limit=" + Integer.MAX_VALUE).all("$.jobs"))
                .hasSize(100);
    }

    @Test
    void aJobIsOverdueAMinuteAfterItsTickUnlessItIsPaused() {
        start(Hourly.class);
        await().until(() -> fleet.redis().commands().get("lock:{lock:hourly}:job"), Objects::nonNull);

        // Spring's scheduler is on the real clock, and so does not fire.
        clock.set(HOUR.plusSeconds(30));
        assertThat(jobs.call("jobs", "limit=1").all("$..trouble")).isEmpty();

        clock.set(HOUR.plusSeconds(90));
        assertThat(jobs.call("jobs", "limit=1").all("$.jobs[*]['trouble','overdueSince']"))
                .containsExactly(Map.of("trouble", "overdue", "overdueSince", HOUR.toString()));

        jobs.call("act", "job=hourly", "action=pause");
        Reply paused = jobs.call("jobs", "limit=1");
        assertThat(paused.at("$.troubled")).isEqualTo(0);
    }

    @Test
    void aHolderThatWasCutOffIsToldFromOneThatDiedOnceItReports() {
        try (TcpProxy proxy = TcpProxy.to(fleet.redis().port())) {
            TestApp cutOff = fleet.start(
                    fleet.instance("b", "lock.ttl=1s")
                            .with("spring.data.redis.port=" + proxy.port())
                            .withBean(clock)
                            .withoutScheduling(),
                    Observing.class,
                    Fleet.Billing.class);
            app = fleet.start(
                    fleet.instance("a", "lock.ttl=1s", EndpointClient.EXPOSED)
                            .withBean(clock)
                            .withoutScheduling(),
                    Observing.class,
                    Fleet.Billing.class);
            jobs = new EndpointClient(app.bean(JobsEndpoint.class), "ann");
            fleet.holdIf(call -> true);
            var unused = cutOff.bean(JobScheduler.class).job("billing").runNow();
            fleet.calls(1);

            proxy.cut();
            Reply silent = await().until(
                            () -> jobs.call("jobs", "limit=1"),
                            seen -> !seen.all("$..foundAt").isEmpty());
            assertThat(List.of(silent.at("$.jobs[0].trouble"), silent.at("$.jobs[0].history[0].outcome")))
                    .containsOnly("abandoned");

            proxy.heal();
            Reply back = await().atMost(Duration.ofSeconds(30))
                    .until(
                            () -> jobs.call("jobs", "limit=1"),
                            seen -> !seen.all("$..lossReason").isEmpty());
            assertThat(back.at("$.jobs[0].trouble")).isEqualTo("lost");
            assertThat(back.all("$.jobs[0].history[*]['outcome','lossReason']"))
                    .containsExactly(Map.of("outcome", "lost", "lossReason", "expired"));
            assertThat(back.all("$..frames")).isEmpty();
            cutOff.close();
        }
    }

    @Test
    void whatIsOwedIsShownWhileAPauseHoldsItBack() {
        store(
                "hourly",
                "v=1 rev=1 paused=true cron=2030-01-07T00:00:00Z waiting.cron=2030-01-07T00:10:00Z/"
                        + " backlog=2030-01-06T22:00:00Z/PT1H/2 backlog.from=2030-01-06T00:00:00Z"
                        + endedAs("abandoned").substring("v=1 rev=1".length()));
        start(Hourly.class, "lock.jobs.hourly.reruns=1");

        assertThat(jobs.call("jobs", "limit=1")
                        .all("$.jobs[*]['rerunOwed','waitingTick','backlogOldest','failedTick']"))
                .containsExactly(Map.of(
                        "rerunOwed", true,
                        "waitingTick", "2030-01-07T00:10:00Z",
                        "backlogOldest", "2030-01-06T22:00:00Z",
                        "failedTick", "2030-01-07T00:00:00Z"));
    }

    @Test
    void keysAreFoundByTheirBeginning() {
        start(Report.class);
        Stream.of("a", "b*", "b*1", "b*2", "ba")
                .forEach(key ->
                        app.bean(JobScheduler.class).schedule("report", key, JobSchedule.every(Duration.ofHours(1))));

        Reply first = jobs.call("jobs", "job=report", "search=b*", "limit=2");
        Reply rest = jobs.call("jobs", "job=report", "search=b*", "limit=2", "from=" + first.at("$.keysNext"));

        assertThat(first.all("$.keys[*].key")).containsExactly("b*", "b*1");
        assertThat(rest.all("$.keys[*].key")).containsExactly("b*2");
        assertThat(rest.all("$..keysNext")).isEmpty();
    }
}
