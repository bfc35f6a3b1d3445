package dev.singleinstance.members;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobHandle;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.members.Fleet.Call;
import dev.singleinstance.members.Fleet.Report;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;

/** The schedules of keys, and what each key shares with a plain job. The test moves the clock from tick to tick. */
class KeyedJobTest {

    private static final JobSchedule HOURLY = JobSchedule.every(Duration.ofHours(1));
    private static final JobSchedule NOW = JobSchedule.once(hour(0));

    @AutoClose
    private final Fleet fleet = new Fleet();

    private final ShiftedTime clock = fleet.clockAt(hour(0).plusSeconds(1800));
    private TestApp app;
    private JobScheduler scheduler;

    /** Counted from a Monday's midnight. */
    private static Instant hour(long hour) {
        return Instant.parse("2030-01-07T00:00:00Z").plus(Duration.ofHours(hour));
    }

    private void start(String... properties) {
        app = fleet.start(fleet.instance("a", properties).withBean(clock).withoutScheduling(), Report.class);
        scheduler = app.bean(JobScheduler.class);
    }

    @Test
    void eachKindOfScheduleBeginsWithItsFirstTickAfterTheCall() {
        start();
        JobSchedule mondays = JobSchedule.cron("0 0 3 * * MON", ZoneId.of("Europe/Paris"));
        scheduler.schedule("report", "cron", mondays);
        scheduler.schedule("report", "every", HOURLY);
        scheduler.schedule("report", "once", JobSchedule.once(hour(2).minusSeconds(5)));
        assertThat(scheduler.scheduleOf("report", "cron")).contains(mondays);
        assertThat(scheduler.keys("report")).containsExactly("cron", "every", "once");

        clock.set(hour(1));
        assertThat(fleet.onlyCalls(1)).extracting(Call::key, Call::tick).containsExactly(tuple("every", hour(1)));
        clock.set(hour(2));

        assertThat(fleet.onlyCalls(4).subList(1, 4))
                .extracting(Call::key, Call::tick)
                .containsExactlyInAnyOrder(
                        tuple("cron", hour(2)), tuple("every", hour(2)), tuple("once", hour(2).minusSeconds(5)));
        assertThat(fleet.ended(4, Outcome.SUCCEEDED))
                .allMatch(run -> run.event().job().equals("report"))
                .extracting(run -> run.key().orElseThrow())
                .containsExactlyInAnyOrder("cron", "every", "every", "once");
    }

    @Test
    void aFinishedOnceIsGoneButDoesNotRunAgainUntilItsInstantChanges() {
        start();
        scheduler.schedule("report", "acme", NOW);
        fleet.ended(1, Outcome.SUCCEEDED);
        await().until(() -> scheduler.scheduleOf("report", "acme").isEmpty());

        clock.set(hour(34 * 24));
        fleet.onlyCalls(1);
        scheduler.schedule("report", "acme", NOW);
        fleet.onlyCalls(1);
        assertThat(scheduler.keys("report")).isEmpty();

        scheduler.schedule("report", "acme", JobSchedule.once(hour(5)));
        assertThat(fleet.calls(2)).extracting(Call::tick).containsExactly(hour(0), hour(5));

        clock.set(hour(36 * 24));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> scheduler.schedule("report", "acme", NOW))
                .withMessageContaining("lock.steps.retention");
    }

    @Test
    void schedulingTheSameAgainKeepsATickThatIsDue() {
        start("lock.workers=1");
        fleet.holdIf(call -> call.key().equals("busy"));
        scheduler.schedule("report", "acme", HOURLY);
        scheduler.schedule("report", "busy", NOW);
        fleet.calls(1);

        clock.set(hour(1).plusSeconds(60));
        scheduler.schedule("report", "acme", HOURLY);
        fleet.release();

        assertThat(fleet.calls(2).get(1).tick()).isEqualTo(hour(1));
    }

    @Test
    void replacingAScheduleKeepsItsNewestTickAndItsPause() {
        start();
        scheduler.schedule("report", "acme", HOURLY);
        scheduler.schedule("report", "paused", HOURLY);
        scheduler.job("report", "paused").pause();
        clock.set(hour(1));
        fleet.ended(1, Outcome.SUCCEEDED);

        // As from an instance whose clock is behind.
        clock.set(hour(1).minusSeconds(5));
        JobSchedule same = JobSchedule.cron("@hourly", ZoneOffset.UTC);
        scheduler.schedule("report", "acme", same);
        scheduler.schedule("report", "paused", same);
        clock.set(hour(1).plusSeconds(5));
        fleet.onlyCalls(1);
        clock.set(hour(2));

        assertThat(fleet.onlyCalls(2))
                .extracting(Call::key, Call::tick)
                .containsExactly(tuple("acme", hour(1)), tuple("acme", hour(2)));
        assertThat(scheduler.job("report", "paused").isPaused()).isTrue();
    }

    @Test
    void theNewestTickRunsOnceHoweverLate() {
        start();
        scheduler.schedule("report", "acme", HOURLY);

        clock.set(hour(100).plusSeconds(3000));

        assertThat(fleet.onlyCalls(1)).extracting(Call::tick).containsExactly(hour(100));
    }

    @Test
    void catchUpWithinBoundsHowLate() {
        start("lock.jobs.report.catch-up-within=10m");
        scheduler.schedule("report", "acme", HOURLY);

        clock.set(hour(3).plusSeconds(700));
        fleet.onlyCalls(0);
        clock.set(hour(4).plusSeconds(500));

        assertThat(fleet.calls(1)).extracting(Call::tick).containsExactly(hour(4));
    }

    @Test
    void underEveryEachMissedOrPausedTickRunsOldestFirst() {
        start("lock.jobs.report.catch-up=every", "lock.jobs.report.catch-up-within=1d");
        scheduler.schedule("report", "acme", JobSchedule.cron("@hourly", ZoneOffset.UTC));
        scheduler.schedule("report", "paused", HOURLY);
        scheduler.job("report", "paused").pause();

        clock.set(hour(3));
        assertThat(fleet.onlyCalls(3)).extracting(Call::tick).containsExactly(hour(1), hour(2), hour(3));
        scheduler.job("report", "paused").resume();

        assertThat(fleet.calls(6).subList(3, 6)).extracting(Call::tick).containsExactly(hour(1), hour(2), hour(3));
    }

    @Test
    void aKeyIsRetriedAlone() {
        start("lock.jobs.report.retries=2", "lock.jobs.report.retry-delay=10ms");
        fleet.failIf(call -> call.key().equals("broken"));
        scheduler.schedule("report", "broken", NOW);
        scheduler.schedule("report", "acme", NOW);

        assertThat(fleet.onlyCalls(4))
                .allMatch(call -> call.tick().equals(hour(0)))
                .extracting(Call::key, Call::attempt)
                .containsExactlyInAnyOrder(
                        tuple("acme", 1), tuple("broken", 1), tuple("broken", 2), tuple("broken", 3));
    }

    @Test
    void aKeyThatReachesMaxRuntimeIsInterruptedAndNotStartedAgain() {
        start(
                "lock.jobs.report.max-runtime=100ms",
                "lock.jobs.report.reruns=1",
                "lock.jobs.report.retries=1",
                "lock.jobs.report.retry-delay=10ms");
        fleet.holdIf(call -> true);

        scheduler.schedule("report", "acme", NOW);

        assertThat(fleet.ended(1, Outcome.LOST).get(0).key()).contains("acme");
        fleet.onlyCalls(1);
    }

    @Test
    void aPauseOfTheJobSkipsTheTicksOfAllKeysButAOnceWaits() {
        start();
        scheduler.schedule("report", "acme", HOURLY);
        scheduler.job("report").pause();
        scheduler.schedule("report", "once", NOW);
        clock.set(hour(1).plusSeconds(60));
        fleet.onlyCalls(0);

        scheduler.job("report").resume();
        assertThat(fleet.onlyCalls(1)).extracting(Call::key).containsExactly("once");
        clock.set(hour(2));

        assertThat(fleet.calls(2).get(1).tick()).isEqualTo(hour(2));
    }

    @Test
    void aDirectCallLocksItsKeyAndNoOther() throws Exception {
        start();
        fleet.holdIf(call -> call.key().equals("acme") && call.tick() != null);
        scheduler.schedule("report", "acme", NOW);
        fleet.calls(1);

        app.bean(Report.class).run("acme");
        app.bean(Report.class).run("other");

        assertThat(fleet.calls()).extracting(Call::key).containsExactly("acme", "other");
        assertThat(fleet.ended(1, Outcome.SKIPPED_BUSY).get(0).key()).contains("acme");
        assertThat(scheduler.keys("report")).containsExactly("acme");
        assertThat(List.of("report", "acme", "report:acme", "report?kacme")).allMatch(app::isFree);
    }

    @Test
    void aTickThatComesDueDuringADirectCallRunsAfterIt() {
        start();
        scheduler.schedule("report", "acme", HOURLY);
        fleet.holdIf(call -> true);
        var direct = scheduler.job("report", "acme").runNow();
        fleet.calls(1);

        clock.set(hour(1));
        fleet.onlyCalls(1);
        fleet.release();

        assertThat(direct.join().outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(fleet.calls(2)).extracting(Call::tick).containsExactly(null, hour(1));
    }

    @Test
    void runTickTakesOnlyATickOfThatKey() {
        start();
        scheduler.schedule("report", "acme", HOURLY);
        JobHandle acme = scheduler.job("report", "acme");

        assertThat(acme.runTick(hour(-1)).join().outcome()).isEqualTo(Outcome.SUCCEEDED);

        for (Instant refused : List.of(hour(1), hour(-1).plusSeconds(1), hour(-36 * 24))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> acme.runTick(refused).join());
        }
        assertThatIllegalStateException()
                .isThrownBy(() -> scheduler.job("report").runNow().join());
        assertThat(fleet.calls()).extracting(Call::key, Call::tick).containsExactly(tuple("acme", hour(-1)));
    }

    @Test
    void aStepBelongsToItsKeyAndTick() {
        app = fleet.start(
                fleet.instance(
                                "a",
                                "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID(),
                                "lock.workers=1",
                                "lock.jobs.report.retries=1",
                                "lock.jobs.report.retry-delay=10ms")
                        .withBean(clock),
                Report.class,
                Fleet.Database.class);
        scheduler = app.bean(JobScheduler.class);
        List<Call> done = new CopyOnWriteArrayList<>();
        fleet.onCall(call -> {
            app.bean(JobSteps.class).once("invoice", () -> done.add(call));
            if (call.key().equals("broken") && call.attempt() == 1) {
                throw new IllegalStateException("from the test");
            }
        });
        scheduler.schedule("report", "acme", HOURLY);
        scheduler.schedule("report", "broken", HOURLY);

        clock.set(hour(1));
        fleet.ended(2, Outcome.SUCCEEDED);
        assertThat(scheduler.job("report", "acme").runTick(hour(1)).join().outcome())
                .isEqualTo(Outcome.SUCCEEDED);

        assertThat(done)
                .extracting(Call::key, Call::attempt)
                .containsExactlyInAnyOrder(tuple("acme", 1), tuple("broken", 1));
        assertThatThrownBy(() -> app.bean(Report.class).run("acme")).hasMessageContaining("runTick");
    }

    @Test
    void aKeyCanScheduleItsOwnNextRun() {
        start();
        fleet.onCall(call -> scheduler.schedule(
                "report", call.key(), JobSchedule.once(call.tick().plusSeconds(1000))));

        scheduler.schedule("report", "acme", NOW);

        assertThat(fleet.onlyCalls(2)).extracting(Call::tick).containsExactly(hour(0), hour(0).plusSeconds(1000));
        assertThat(scheduler.scheduleOf("report", "acme")).contains(JobSchedule.once(hour(0).plusSeconds(2000)));
    }

    @Test
    void keysAreReadPageByPage() {
        start();
        List<String> keys =
                IntStream.range(10_000, 12_500).mapToObj(String::valueOf).toList();

        keys.forEach(key -> scheduler.schedule("report", key, HOURLY));

        assertThat(scheduler.keys("report").toList()).isEqualTo(keys);
    }

    static class Decorating {
        static final ThreadLocal<String> context = new ThreadLocal<>();

        @Bean
        TaskDecorator decorator() {
            return task -> () -> {
                context.set("decorated");
                try {
                    task.run();
                } finally {
                    context.remove();
                }
            };
        }
    }

    @Test
    void aTaskDecoratorGoesAroundKeysAndShards() {
        List<String> seen = new CopyOnWriteArrayList<>();
        fleet.onCall(call -> seen.add(String.valueOf(Decorating.context.get())));

        fleet.start(fleet.instance("a"), Fleet.Report.class, Fleet.Billing.class, Decorating.class)
                .bean(JobScheduler.class)
                .schedule("report", "acme", JobSchedule.once(Instant.now()));

        await().untilAsserted(() -> assertThat(seen).hasSize(5).containsOnly("decorated"));
    }
}
