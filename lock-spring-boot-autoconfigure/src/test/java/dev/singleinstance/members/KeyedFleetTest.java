package dev.singleinstance.members;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.members.Fleet.Call;
import dev.singleinstance.members.Fleet.Report;
import dev.singleinstance.testing.TestApp;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Keys on Redis: what is stored, and what several instances make of it. */
class KeyedFleetTest {

    private static final Instant TICK = Instant.parse("2030-01-07T01:00:00Z");
    private static final JobSchedule HOURLY = JobSchedule.every(Duration.ofHours(1));
    private static final JobSchedule NOW = JobSchedule.once(TICK.minusSeconds(3600));

    @AutoClose
    private final Fleet fleet = new Fleet().onRedis();

    private final ShiftedTime clock = fleet.clockAt(TICK.minusSeconds(1800));

    private TestApp start(String name, String... properties) {
        return fleet.start(fleet.instance(name, properties).withBean(clock), Report.class);
    }

    /** Without the job's own record, which exists from start-up. */
    private List<String> stored() {
        return fleet.redis().commands().keys("*").stream()
                .filter(key -> !key.equals("lock:{lock:report}:job"))
                .toList();
    }

    @Test
    void eachTickOfEachKeyRunsOnceInTheFleet() {
        List<JobScheduler> schedulers = Stream.of("a", "b")
                .map(name -> start(name).bean(JobScheduler.class))
                .toList();
        IntStream.range(0, 100)
                .forEach(key -> schedulers.forEach(each -> each.schedule("report", "tenant-" + key, HOURLY)));

        // No instance can have them all while its workers are held.
        fleet.holdIf(call -> true);
        clock.set(TICK);
        assertThat(fleet.onlyCalls(16))
                .filteredOn(call -> call.instance().equals("a"))
                .hasSize(8);
        fleet.release();
        fleet.ended(100, Outcome.SUCCEEDED);
        clock.set(TICK.plusSeconds(3600));

        assertThat(fleet.onlyCalls(200)).extracting(Call::key, Call::tick).doesNotHaveDuplicates();
    }

    @Test
    void schedulesOutliveEveryInstanceAndWaitForOneThatHasTheHandler() {
        try (TestApp first = start("first")) {
            first.bean(JobScheduler.class).schedule("report", "done", NOW);
            first.bean(JobScheduler.class).schedule("report", "acme", HOURLY);
            fleet.ended(1, Outcome.SUCCEEDED);
        }
        clock.set(TICK.plusSeconds(7300));
        JobScheduler web = fleet.start(fleet.instance("web").withBean(clock)).bean(JobScheduler.class);
        web.schedule("report", "done", NOW);
        web.schedule("report", "acme", HOURLY);
        web.schedule("report", "new", NOW);
        assertThat(web.keys("report")).containsExactly("acme", "new");
        fleet.onlyCalls(1);

        start("second");

        assertThat(fleet.onlyCalls(3).subList(1, 3))
                .extracting(Call::instance, Call::key, Call::tick)
                .containsExactlyInAnyOrder(
                        tuple("second", "acme", TICK.plusSeconds(7200)),
                        tuple("second", "new", NOW.at().orElseThrow()));
    }

    @Test
    void aRefusedCallStoresNothing() {
        TestApp app =
                fleet.start(fleet.instance("a").withBean(clock).withoutScheduling(), Report.class, Fleet.Billing.class);
        JobScheduler scheduler = app.bean(JobScheduler.class);

        for (String key : List.of("", " \t", "\ud83d", "a\ud800kb", "k".repeat(513))) {
            assertThatIllegalArgumentException().isThrownBy(() -> scheduler.schedule("report", key, HOURLY));
            assertThatIllegalArgumentException().isThrownBy(() -> scheduler.job("report", key));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> app.bean(Report.class).run(key));
        }
        for (String cron : List.of("", "-", "0 6 * *", "0 0 25 * * *", "0 0 0 30 2 *")) {
            assertThatIllegalArgumentException()
                    .as(cron)
                    .isThrownBy(() -> scheduler.schedule("report", "acme", JobSchedule.cron(cron, ZoneOffset.UTC)));
        }
        for (String job : List.of("nonesuch", "billing")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> scheduler.schedule(job, "acme", HOURLY))
                    .withMessageContaining(job);
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> scheduler.schedule("report", "acme", JobSchedule.once(Instant.EPOCH)));

        assertThat(stored()).isSubsetOf("lock:{lock:billing}:job");
        assertThat(fleet.calls()).isEmpty();
    }

    @Test
    void anyOtherTextIsAKeyOfItsOwn() {
        JobScheduler scheduler = start("a").bean(JobScheduler.class);
        List<String> keys = List.of(
                "a",
                "A",
                " a",
                "a ",
                "a\nb",
                "a\0",
                "%0A",
                "a+b",
                "{a}",
                "}",
                "*",
                "a:job",
                "a | v=2",
                "'\"\\",
                "#{1}",
                "${a}",
                "é",
                "e\u0301",
                "?",
                "\uffff",
                "😀",
                "0",
                "k".repeat(512));

        keys.forEach(key -> scheduler.schedule("report", key, HOURLY));
        clock.set(TICK);

        assertThat(scheduler.keys("report")).containsExactlyInAnyOrderElementsOf(keys);
        assertThat(fleet.ended(keys.size(), Outcome.SUCCEEDED))
                .extracting(run -> run.key().orElseThrow())
                .containsExactlyInAnyOrderElementsOf(keys);
        assertThat(keys).allMatch(key -> scheduler.unschedule("report", key));
        await().untilAsserted(() -> assertThat(stored()).isEmpty());
    }

    @Test
    void unschedulingDuringARunLetsItEndAndLeavesNothing() {
        start("a", "lock.jobs.report.retries=3", "lock.jobs.report.retry-delay=10ms");
        JobScheduler web = fleet.start(fleet.instance("web").withBean(clock)).bean(JobScheduler.class);
        CountDownLatch unscheduled = new CountDownLatch(1);
        fleet.onCall(call -> {
            if (call.attempt() == 2) {
                unscheduled.await();
            }
            throw new IllegalStateException("from the test");
        });
        web.schedule("report", "acme", HOURLY);
        clock.set(TICK);
        fleet.calls(2);

        assertThat(web.unschedule("report", "acme")).isTrue();
        assertThat(web.unschedule("report", "acme")).isFalse();
        assertThat(web.keys("report")).isEmpty();
        assertThat(web.scheduleOf("report", "acme")).isEmpty();
        unscheduled.countDown();
        fleet.ended(2, Outcome.FAILED);
        clock.set(TICK.plusSeconds(3600));

        fleet.onlyCalls(2);
        assertThat(stored()).isEmpty();
    }

    @Test
    void aDirectCallOfAKeyWithoutAScheduleLeavesNothing() {
        TestApp app = start("a");
        fleet.failIf(call -> true);

        assertThatThrownBy(() -> app.bean(Report.class).run("acme")).hasMessage("from the test");

        fleet.onlyCalls(1);
        assertThat(stored()).isEmpty();
    }

    @Test
    void aKeyThatShutdownCutsOffIsRerunByAPeer() {
        String[] settings = {"lock.jobs.report.reruns=1", "lock.ttl=2s", "lock.shutdown-timeout=0s"};
        fleet.holdIf(call -> call.attempt() == 1);
        try (TestApp first = start("first", settings)) {
            first.bean(JobScheduler.class).schedule("report", "acme", NOW);
            fleet.calls(1);
            start("second", settings);
        }

        assertThat(fleet.onlyCalls(2))
                .allMatch(call -> NOW.at().orElseThrow().equals(call.tick()))
                .extracting(Call::instance, Call::attempt)
                .containsExactly(tuple("first", 1), tuple("second", 2));
    }

    @Test
    void shutdownWaitsForTheWorkersAndLeavesTheOtherKeysToPeers() {
        TestApp first = start("first", "lock.workers=2");
        fleet.holdIf(call -> call.instance().equals("first"));
        IntStream.range(0, 5).forEach(key -> first.bean(JobScheduler.class).schedule("report", "tenant-" + key, NOW));
        fleet.calls(2);

        Future<Boolean> closing = Threads.start(() -> {
            first.close();
            return true;
        });
        fleet.onlyCalls(2);
        assertThat(closing).isNotDone();
        fleet.release();
        assertThat(closing).succeedsWithin(Duration.ofSeconds(10));
        assertThat(fleet.calls()).hasSize(2);
        start("second", "lock.jobs.report.reruns=1");

        assertThat(fleet.onlyCalls(5)).extracting(Call::key).doesNotHaveDuplicates();
    }
}
