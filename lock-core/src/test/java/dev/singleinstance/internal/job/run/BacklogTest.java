package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.job.run.HourlyFleet.hour;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.internal.job.record.Backlog;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** {@code catchUp = EVERY}. */
class BacklogTest {
    private final HourlyFleet fleet = new HourlyFleet();

    @BeforeEach
    void keepADayOfTicks() {
        fleet.configure(CatchUp.EVERY, Duration.ofDays(1), 1, Duration.ofMinutes(80));
    }

    private void runUntilAndCrash(double hours) {
        HourlyFleet.Instance instance = fleet.start();
        fleet.advanceTo(hours);
        instance.jvm.crash();
    }

    @Test
    void eachMissedTickRunsOnceInOrder() {
        runUntilAndCrash(1.5);
        fleet.advanceTo(4.5);
        fleet.start();
        fleet.start();
        fleet.advanceTo(5.5);
        assertThat(fleet.runs).containsExactly("1/1", "2/1", "3/1", "4/1", "5/1");
        assertThat(fleet.missed).isEmpty();
    }

    @Test
    void ticksDuringALongRunAPauseOrADirectCallAreOwed() {
        fleet.runMillis = 5 * HourlyFleet.HOUR / 2;
        HourlyFleet.Instance instance = fleet.start();
        fleet.advanceTo(1.5);
        fleet.runMillis = 100;
        instance.job.setPaused(true);
        fleet.advanceTo(5.5);
        instance.fire(Firing.direct());
        fleet.advanceTo(5.6);
        instance.job.setPaused(false);
        fleet.advanceTo(5.7);
        assertThat(fleet.runs).containsExactly("1/1", "direct/1", "2/1", "3/1", "4/1", "5/1");
        assertThat(fleet.missed).isEmpty();
    }

    @Test
    void theNextTickWaitsUntilOneHasUsedUpItsAttempts() {
        fleet.fails = firing -> firing.tick().orElseThrow().equals(hour(1));
        fleet.start();
        fleet.advanceTo(2.2);
        assertThat(fleet.runs).containsExactly("1/1");
        fleet.advanceTo(3.1);
        assertThat(fleet.runs).containsExactly("1/1", "1/2", "2/1", "3/1");
        assertThat(fleet.missed).isEmpty();
    }

    @Test
    void aChangeOfScheduleKeepsWhatWasOwedAndCreatesNothing() {
        runUntilAndCrash(1.2);
        fleet.advanceTo(3.7);
        fleet.new Instance("cron 0 30 * * * * UTC", "");
        fleet.advanceTo(5.2);
        assertThat(fleet.runs).containsExactly("1/1", "2/1", "3/1", "4.5/1");
        assertThat(fleet.missed).isEmpty();
    }

    @Test
    void itStartsAtTheRecordsTickAndLeavesOutWhatOthersStart() {
        fleet.configure(CatchUp.NEWEST, Duration.ZERO, 0, Duration.ZERO);
        runUntilAndCrash(1.5);
        fleet.advanceTo(3.5);
        keepADayOfTicks();
        fleet.runMillis = 60_000;
        runUntilAndCrash(3.501);
        fleet.configure(CatchUp.NEWEST, Duration.ZERO, 0, Duration.ZERO);
        runUntilAndCrash(4.5);
        keepADayOfTicks();
        runUntilAndCrash(4.9);
        assertThat(fleet.runs).containsExactly("1/1", "2/1", "2/2", "4/1", "3/1");
        assertThat(fleet.record()).contains("cron=" + hour(4));
    }

    @Test
    void ticksThatAreTooOldAreDroppedAndReported() {
        fleet.configure(CatchUp.EVERY, Duration.ofHours(2), 0, Duration.ZERO);
        runUntilAndCrash(1.5);
        fleet.advanceTo(5.5);
        runUntilAndCrash(5.6);
        assertThat(fleet.runs).containsExactly("1/1", "4/1", "5/1");
        assertThat(fleet.missed).containsExactly(new MissedTicks(hour(2), hour(3), 2, MissedTicks.Cause.TOO_OLD));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void overTenThousandTicksDropTheOldestLoudly(CapturedOutput output) {
        fleet.new Instance("cron * * * * * * UTC", "").jvm.crash();
        fleet.time.jump(10_500_000);
        fleet.new Instance("cron * * * * * * UTC", "");
        assertThat(fleet.missed)
                .containsExactly(new MissedTicks(
                        hour(0).plusSeconds(1), hour(0).plusSeconds(500), 500, MissedTicks.Cause.BACKLOG_FULL));
        assertThat(RecordCodec.decode(fleet.record()).backlogSize()).isEqualTo(9_999);
        assertThat(fleet.record()).hasSizeLessThan(1000);
        assertThat(output.getAll()).containsPattern("ERROR.*missed 500 ticks");
    }

    @Test
    void aStoreThatLostItsRecordDoesNotOweWhatPeersHaveRun() {
        HourlyFleet.Instance first = fleet.start();
        fleet.advanceTo(1.5);
        first.jvm.freeze(Duration.ofHours(2));
        runUntilAndCrash(3.4);
        JobRecord restored = first.job
                .jobs()
                .records
                .ownRuns
                .addTo(first.job.job().id(), JobRecord.EMPTY, fleet.time.now(), Duration.ZERO)
                .paused(true, fleet.time.now());
        fleet.store
                .writeRecord("job", fleet.record(), RecordCodec.encode(restored), false)
                .join();
        first.jvm.crash();
        fleet.start();
        fleet.advanceTo(3.6);
        assertThat(RecordCodec.decode(fleet.record()).backlogSize()).isZero();
    }

    @Test
    void aClockThatWasAheadDoesNotMakeTicksRunAgain() {
        fleet.store.writeRecord("job", null, "v=1 rev=1 cron=" + hour(8), false).join();
        runUntilAndCrash(9.5);
        assertThat(fleet.runs).containsExactly("9/1");
    }

    @Test
    void aOneShotFiringDoesNotEraseAnOwedRetry() {
        fleet.fails = firing -> firing.attempt() == 1;
        HourlyFleet.Instance instance = fleet.start();
        fleet.advanceTo(1.5);
        instance.fire(new Firing(Trigger.ONCE, null));
        fleet.advanceTo(2.4);
        assertThat(fleet.runs).startsWith("1/1", "1/2");
    }

    @Test
    void unevenTicksSurviveTheRecord() {
        List<Instant> ticks =
                IntStream.of(1, 2, 3, 7, 11, 12, 40).mapToObj(HourlyFleet::hour).toList();
        JobRecord record = JobRecord.EMPTY.with(next -> next.backlog = new Backlog(ticks, hour(0), ""));
        assertThat(RecordCodec.decode(RecordCodec.encode(record)).backlog().ticks())
                .isEqualTo(ticks);
    }
}
