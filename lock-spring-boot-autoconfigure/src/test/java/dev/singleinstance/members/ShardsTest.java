package dev.singleinstance.members;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobHandle;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.members.Fleet.Billing;
import dev.singleinstance.members.Fleet.Call;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.annotation.Scheduled;

/** A job of four shards. */
class ShardsTest {

    @AutoClose
    private final Fleet fleet = new Fleet();

    private TestApp start(String name, String... properties) {
        return fleet.start(fleet.instance(name, properties), Billing.class);
    }

    private static Optional<Instant> lastSuccess(TestApp app) {
        return Optional.ofNullable(app.bean(JobEngine.class)
                .inspect(JobId.of("billing"))
                .join()
                .state()
                .record()
                .lastSuccess());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void oneInstanceRunsThemAll(int workers) {
        start("a", "lock.workers=" + workers);

        List<Call> calls = fleet.onlyCalls(4);

        assertThat(calls).extracting(Call::shard).containsExactlyInAnyOrder(0, 1, 2, 3);
        assertThat(calls)
                .extracting(Call::tick, Call::shards, Call::attempt)
                .containsOnly(tuple(calls.get(0).tick(), 4, 1));
        assertThat(fleet.ended(4, Outcome.SUCCEEDED))
                .extracting(run -> run.shard())
                .containsExactlyInAnyOrder(0, 1, 2, 3);
    }

    @Test
    void aFailureRepeatsOnlyItsShardAndTheJobSucceedsWithTheLast() {
        CountDownLatch mayEnd = new CountDownLatch(1);
        fleet.onCall(call -> {
            if (call.shard() == 2 && call.attempt() == 1) {
                throw new IllegalStateException("from the test");
            } else if (call.shard() == 2) {
                mayEnd.await();
            }
        });
        TestApp app = start(
                "a", "lock.jobs.billing.retries=1", "lock.jobs.billing.retry-delay=10ms", "lock.shutdown-timeout=0s");

        assertThat(fleet.onlyCalls(5))
                .filteredOn(call -> call.attempt() == 2)
                .extracting(Call::shard, Call::shards)
                .containsExactly(tuple(2, 4));
        assertThat(lastSuccess(app)).isEmpty();

        mayEnd.countDown();
        await().until(() -> lastSuccess(app).isPresent());
    }

    @Test
    void aShardThatAlwaysFailsKeepsTheJobFromSucceedingButNotFromItsNextTick() {
        fleet.failIf(call -> call.shard() == 1);
        TestApp app = start("a", "rate=300ms");

        fleet.ended(3, Outcome.FAILED);

        assertThat(lastSuccess(app)).isEmpty();
    }

    @Test
    void shardsSpreadOverTheInstancesWithFreeWorkersThoughOneClockIsAhead() {
        fleet.onRedis().holdIf(call -> true);
        fleet.start(
                fleet.instance("ahead", "lock.workers=2")
                        .withBean(fleet.clockAt(Instant.now().plusSeconds(120))),
                Billing.class);
        start("behind", "lock.workers=2");

        assertThat(fleet.calls(4))
                .extracting(Call::instance)
                .containsExactlyInAnyOrder("ahead", "ahead", "behind", "behind");
        assertThat(fleet.calls()).extracting(Call::shard).doesNotHaveDuplicates();
    }

    @Test
    void aShardThatIsCutOffIsRerunAloneWithTheCountOfItsTick() {
        fleet.onRedis().holdIf(call -> call.shard() == 3 && call.attempt() == 1);
        try (TestApp first = start("first", "lock.jobs.billing.reruns=1", "lock.ttl=2s", "lock.shutdown-timeout=0s")) {
            fleet.ended(3, Outcome.SUCCEEDED);
            fleet.calls(4);
            assertThat(lastSuccess(first)).isEmpty();
        }

        TestApp second = start("second", "lock.jobs.billing.reruns=1", "lock.ttl=2s", "lock.jobs.billing.shards=2");

        assertThat(fleet.onlyCalls(5).get(4))
                .isEqualTo(new Call("second", null, fleet.calls().get(0).tick(), 2, 3, 4));
        await().until(() -> lastSuccess(second).isPresent());
    }

    @Test
    void aRollingDeployThatChangesTheCountSkipsAndRepeatsNothing() {
        fleet.onRedis();
        TestApp old = null;
        for (int shards : new int[] {1, 3, 2, 1}) {
            // The cron's ticks are owed under EVERY, so a slow machine cannot pass for a skip.
            TestApp next = fleet.start(
                    fleet.instance("of " + shards, "lock.jobs.each-second.shards=" + shards), EachSecond.class);
            fleet.calls(fleet.calls().size() + 1);
            if (old != null) {
                old.close();
            }
            int before = fleet.calls().size();
            await().until(() -> fleet.calls().stream().skip(before).anyMatch(call -> call.shards() == shards));
            old = next;
        }

        TreeMap<Instant, List<Call>> byTick =
                fleet.calls().stream().collect(Collectors.groupingBy(Call::tick, TreeMap::new, Collectors.toList()));
        assertThat(byTick)
                .hasSize((int) Duration.between(byTick.firstKey(), byTick.lastKey())
                                .toSeconds()
                        + 1);
        assertThat(byTick.values()).allSatisfy(calls -> {
            assertThat(calls).extracting(Call::shards).containsOnly(calls.size());
            assertThat(calls).extracting(Call::shard).doesNotHaveDuplicates();
        });
    }

    static class EachSecond {
        @Autowired
        private Fleet.Script script;

        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "each-second", catchUp = CatchUp.EVERY, catchUpWithin = "1h", ttl = "2s")
        void run() throws InterruptedException {
            script.play(null);
        }
    }

    @Test
    void aDirectCallIsShardZeroOfOneAndIsSkippedWhileAShardRuns() throws Exception {
        fleet.holdIf(call -> call.shard() == 3);
        TestApp app = start("a");
        fleet.ended(3, Outcome.SUCCEEDED);
        fleet.calls(4);

        app.bean(Billing.class).run();
        assertThat(fleet.calls()).hasSize(4);
        fleet.release();
        await().until(() -> lastSuccess(app).isPresent() && app.isFree("billing"));
        app.bean(Billing.class).run();

        assertThat(fleet.calls().get(4)).isEqualTo(new Call("a", null, null, 1, 0, 1));
    }

    @Test
    void noShardStartsDuringADirectCall() {
        fleet.onRedis().holdIf(call -> call.tick() == null);
        TestApp quiet = fleet.start(fleet.instance("quiet").withoutScheduling(), Billing.class);
        var direct = quiet.bean(JobScheduler.class).job("billing").runNow();
        fleet.calls(1);

        start("a", "rate=200ms");
        fleet.onlyCalls(1);
        fleet.release();

        assertThat(direct.join().outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(fleet.calls(5).get(1).shards()).isEqualTo(4);
    }

    @Test
    void runTickRunsEveryShardAndNoStepTwiceWhicheverShardHadIt() {
        TestApp app = fleet.instance("a", "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID())
                .withoutScheduling();
        fleet.start(app, Billing.class, Fleet.Database.class);
        AtomicInteger steps = new AtomicInteger();
        fleet.onCall(call -> app.bean(JobSteps.class).once("shared", steps::incrementAndGet));
        long period = Duration.ofDays(30).toSeconds();
        Instant tick = Instant.ofEpochSecond(Instant.now().getEpochSecond() / period * period);
        JobHandle billing = app.bean(JobScheduler.class).job("billing");

        assertThat(billing.runTick(tick).join().outcome()).isEqualTo(Outcome.SUCCEEDED);

        assertThat(fleet.calls()).extracting(Call::shard).containsExactlyInAnyOrder(0, 1, 2, 3);
        assertThat(fleet.calls()).extracting(Call::tick, Call::shards).containsOnly(tuple(tick, 4));
        assertThat(steps).hasValue(1);
        fleet.failIf(call -> call.shard() == 1);
        assertThat(billing.runTick(tick).join().outcome()).isEqualTo(Outcome.FAILED);
    }

    @Test
    void aPauseHoldsBackTheShardsThatHaveNotStarted() {
        fleet.holdIf(call -> true);
        JobHandle billing =
                start("a", "lock.workers=1").bean(JobScheduler.class).job("billing");
        fleet.calls(1);

        billing.pause();
        fleet.release();
        fleet.onlyCalls(1);
        billing.resume();

        assertThat(fleet.calls(4)).extracting(Call::shard).containsExactlyInAnyOrder(0, 1, 2, 3);
    }

    @Test
    void thereCanBe1024() {
        TestApp app = start("a", "lock.jobs.billing.shards=1024");

        await().atMost(Duration.ofSeconds(30)).until(() -> lastSuccess(app).isPresent());

        assertThat(fleet.calls()).extracting(Call::shard).hasSize(1024).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1025})
    void anotherCountStopsTheStart(int shards) {
        assertThatThrownBy(() -> start("a", "lock.jobs.billing.shards=" + shards))
                .rootCause()
                .hasMessageContainingAll("shards", String.valueOf(shards));
    }
}
