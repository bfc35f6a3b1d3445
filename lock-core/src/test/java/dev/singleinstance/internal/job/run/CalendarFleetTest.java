package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.CronCalendar;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.scheduling.support.CronExpression;

/** Clock changes, JVMs in different zones and moved crons, on a manual clock that begins on 1 January 2030. */
class CalendarFleetTest {
    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final List<String> ticks = new ArrayList<>();
    private final List<Optional<LocalDate>> dates = new ArrayList<>();
    private final List<MissedTicks> missed = new ArrayList<>();
    private CatchUp catchUp = CatchUp.NEWEST;
    private Duration within = Duration.ZERO;
    private boolean fails;

    @ParameterizedTest
    @EnumSource
    void aNightlyJobRunsOnceOnBothNightsOfChange(CatchUp mode) {
        catchUp = mode;
        within = Duration.ofDays(3);
        jumpTo("2030-03-30T12:00:00Z");
        new Instance().fires("0 30 2 * * *", "Europe/Berlin", false);
        advanceTo("2030-04-01T12:00:00Z");
        assertThat(ticks).containsExactly("2030-03-31T01:00:00Z", "2030-04-01T00:30:00Z");
        assertThat(missed).isEmpty();
    }

    @Test
    @Tag("slow")
    void aKeyRunsOnceWhenItsTimeComesTwice() {
        jumpTo("2030-10-26T12:00:00Z");
        new Instance().schedules("0 30 2 * * *", "Europe/Berlin");
        advanceTo("2030-10-27T03:00:00Z");
        assertThat(ticks).containsExactly("2030-10-27T00:30:00Z");
    }

    @Test
    void aTickThatAGapMovesPastMidnightKeepsItsDate() {
        jumpTo("2030-03-30T12:00:00Z");
        new Instance().fires("0 30 23 * * *", "America/Nuuk", false);
        advanceTo("2030-03-31T12:00:00Z");
        assertThat(dates).containsExactly(Optional.of(LocalDate.parse("2030-03-30")));
    }

    @ParameterizedTest
    @CsvSource({"NEWEST, 0", "NEWEST, 48", "EVERY, 48"})
    void jvmsInTwoZonesRunEachLocalTimeOnce(CatchUp mode, int hours) {
        catchUp = mode;
        within = Duration.ofHours(hours);
        jumpTo("2030-01-01T07:30:00Z");
        Instance tokyo = new Instance().fires("0 0 2 * * *", "Asia/Tokyo", true);
        Instance newYork = new Instance().fires("0 0 2 * * *", "America/New_York", true);
        advanceTo("2030-01-03T12:00:00Z");
        assertThat(newYork.jobs.registry().statusOf(newYork.job.id()).due())
                .contains(Instant.parse("2030-01-04T07:00:00Z"));
        tokyo.jvm.crash();
        advanceTo("2030-01-04T12:00:00Z");
        new Instance().fires("0 0 2 * * *", "Asia/Tokyo", true);
        advanceTo("2030-01-05T12:00:00Z");

        assertThat(ticks)
                .containsExactly(
                        "2030-01-01T17:00:00Z", "2030-01-02T17:00:00Z", "2030-01-04T07:00:00Z", "2030-01-04T17:00:00Z");
        assertThat(dates).map(date -> date.orElseThrow().getDayOfMonth()).containsExactly(2, 3, 4, 5);
        assertThat(missed).isEmpty();
        assertThat(store.readRecord("job").join().orElseThrow()).contains("since=2030-01-01T07:30:00Z");
    }

    @Test
    void zonesAnHourApartShareOfficeHours() {
        new Instance().fires("0 0 9-11 * * *", "Europe/London", true);
        new Instance().fires("0 0 9-11 * * *", "Europe/Berlin", true);
        advanceTo("2030-01-01T18:00:00Z");
        assertThat(ticks).containsExactly("2030-01-01T08:00:00Z", "2030-01-01T09:00:00Z", "2030-01-01T10:00:00Z");
        assertThat(dates).containsOnly(Optional.empty());
        assertThat(missed).isEmpty();
    }

    @Test
    void aTickThatWaitsInOneZoneAndStartsInAnotherIsThatDaysRun() {
        Instance tokyo = new Instance().fires("0 0 2 * * *", "Asia/Tokyo", true);
        new Instance().fires("0 0 2 * * *", "UTC", true);
        advanceTo("2030-01-01T16:59:00Z");
        Lease rival = Core.on(store, time, "rival").tryLock("job", 600_000).orElseThrow();
        advanceTo("2030-01-01T17:00:02Z");
        tokyo.jvm.crash();
        rival.close();
        advanceTo("2030-01-02T12:00:00Z");
        assertThat(ticks).containsExactly("2030-01-01T02:00:00Z", "2030-01-01T17:00:00Z");
    }

    @Test
    void aRecordWithoutALocalTimeGetsItFromItsSchedule() {
        store.writeRecord(
                        "job",
                        null,
                        "v=1 rev=1 cron=2029-12-31T17:00:00Z schedule=cron%200%200%202%20*%20*%20*%20Asia/Tokyo"
                                + " since=2029-12-01T00:00:00Z",
                        false)
                .join();
        new Instance().fires("0 0 2 * * *", "UTC", true);
        advanceTo("2030-01-02T12:00:00Z");
        assertThat(ticks).containsExactly("2030-01-02T02:00:00Z");
    }

    @ParameterizedTest
    @EnumSource
    void aDayWhoseTimeIsMovedIntoThePastIsMissed(CatchUp mode) {
        catchUp = mode;
        within = Duration.ofDays(1);
        Instance old = new Instance().fires("0 0 4 * * *", "UTC", false);
        advanceTo("2030-01-02T03:00:00Z");
        old.jvm.crash();
        new Instance().fires("0 0 2 * * *", "UTC", false);
        advanceTo("2030-01-03T12:00:00Z");
        assertThat(ticks).containsExactly("2030-01-01T04:00:00Z", "2030-01-03T02:00:00Z");
        Instant tick = Instant.parse("2030-01-02T02:00:00Z");
        assertThat(missed).containsExactly(new MissedTicks(tick, tick, 1, MissedTicks.Cause.SCHEDULE_CHANGED));
    }

    @Test
    @Tag("slow")
    void soIsAKeysUnlessThatDayHasRun() {
        Instance instance = new Instance().schedules("0 0 1 * * *", "UTC");
        advanceTo("2030-01-01T01:30:00Z");
        instance.schedules("0 0 4 * * *", "UTC").schedules("0 15 1 * * *", "UTC");
        assertThat(missed).isEmpty();
        instance.schedules("0 0 5 * * *", "UTC");
        advanceTo("2030-01-02T03:00:00Z");
        instance.schedules("0 0 2 * * *", "UTC");
        assertThat(missed).map(MissedTicks::first).containsExactly(Instant.parse("2030-01-02T02:00:00Z"));
    }

    @Test
    void aTickThatIsOwedKeepsItsDateWhenTheScheduleChanges() {
        catchUp = CatchUp.EVERY;
        within = Duration.ofDays(1);
        Instance old = new Instance().fires("0 0 2 * * *", "UTC", false);
        advanceTo("2030-01-01T01:00:00Z");
        old.jvm.crash();
        advanceTo("2030-01-01T03:00:00Z");
        Instance moved = new Instance().fires("0 0 4 * * *", "UTC", false);
        advanceTo("2030-01-01T03:30:00Z");
        fails = true;
        advanceTo("2030-01-01T04:00:01Z");
        fails = false;
        moved.jvm.crash();
        new Instance().fires("0 0 4,16 * * *", "UTC", false);
        advanceTo("2030-01-01T05:00:00Z");

        assertThat(ticks).containsExactly("2030-01-01T02:00:00Z", "2030-01-01T04:00:00Z", "2030-01-01T04:00:00Z");
        assertThat(dates).containsOnly(Optional.of(LocalDate.parse("2030-01-01")));
    }

    @Test
    void aTriggerThatStandsStillHasNoTicks() {
        ActiveTriggers stuck = new ActiveTriggers(List.of(new ActiveTrigger(Trigger.CRON, "stuck", Optional::of)));
        assertThat(stuck.ticks(Trigger.CRON, time.now(), Instant.MAX).limit(2)).isEmpty();
    }

    private void jumpTo(String instant) {
        time.jump(Duration.between(time.now(), Instant.parse(instant)).toMillis());
    }

    private void advanceTo(String instant) {
        time.advance(Duration.between(time.now(), Instant.parse(instant)).toMillis());
    }

    private final class Instance {
        final SimulatedInstance jvm = new SimulatedInstance(time, Duration.ZERO, new Random(0));
        final JobEngine jobs = Core.on(store, jvm, "instance").jobs();
        Job job;

        Instance() {
            jobs.registry().addListener(new JobListener() {
                @Override
                public void missed(JobId id, MissedTicks gap) {
                    missed.add(gap);
                }
            });
        }

        Instance fires(String cron, String zone, boolean followsJvm) {
            define(false);
            CronExpression parsed = CronExpression.parse(cron);
            CronCalendar calendar = new CronCalendar(
                    cron, local -> Optional.ofNullable(parsed.next(local)), ZoneId.of(zone), followsJvm);
            String description = "cron " + cron + " " + zone;
            jobs.registry()
                    .addTrigger(
                            job,
                            new ActiveTrigger(Trigger.CRON, description, calendar::nextAfter, Optional.of(calendar)),
                            firing -> jvm.offload(() -> call(job.id(), firing)));
            jobs.startRecovery();
            plan(Core.schedule(description));
            time.advance(0);
            return this;
        }

        Instance schedules(String cron, String zone) {
            define(true);
            job.calledBy(firing -> {
                call(firing.member().orElseThrow(), firing);
                return firing.result();
            });
            jobs.startRecovery();
            jobs.keys()
                    .apply(new KeyChange(
                            job.id().forKey("acme"),
                            JobSchedule.cron(cron, ZoneId.of(zone)).toString()))
                    .join();
            time.advance(0);
            return this;
        }

        private void define(boolean keyed) {
            LockRequest lock = LockRequest.exclusive("job").withTtl(Duration.ofMinutes(5));
            job = jobs.registry()
                    .define(new JobSettings(lock, true, 0, within, catchUp, 1, Duration.ofMinutes(5), 1, keyed, 0));
        }

        private void plan(ActiveTriggers schedule) {
            Instant tick = schedule.nextAfter(time.now()).orElseThrow();
            jvm.schedule(Duration.between(time.now(), tick), () -> {
                call(job.id(), new Firing(Trigger.CRON, tick));
                plan(schedule);
            });
        }

        private void call(JobId called, Firing firing) {
            var unused = jobs.start(called, firing)
                    .thenApply(TestJob::enter)
                    .thenAccept(started -> started.ifPresent(run -> {
                        ticks.add(firing.tick().orElseThrow().toString());
                        dates.add(run.date());
                        TestJob.finish(run, fails ? new IllegalStateException() : null);
                    }));
        }
    }
}
