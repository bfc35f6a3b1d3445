package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One-offs with no attribute set. Each test begins with one running. */
class OneOffTest {

    private static final long DAY = 86_400_000;

    private final Deployment fleet = new Deployment();
    private final ManualTime time = fleet.time;
    private final Instant at = time.now().plusNanos(999_999_600);
    private final JobSchedule first = JobSchedule.once(at);
    private final Instant later = time.now().plusSeconds(600);
    private Deployment.Instance instance;
    private Run run;

    @BeforeEach
    void begin() {
        fleet.keyed = true;
        instance = fleet.new Instance();
        instance.change(first, null);
        time.advance(2000);
        run = fleet.last();
    }

    @Test
    @Tag("slow")
    void itIsRetriedTenTimes() {
        for (int attempt = 1; attempt <= 11; attempt++) {
            assertThat(fleet.runs).hasSize(attempt);
            fail();
            time.advance(Math.min(3_600_000, 10_000L << (attempt - 1)) + 1000);
        }

        assertThat(fleet.runs).hasSize(11);
        assertThat(fleet.ended)
                .extracting(RunDetails::willRunAgain)
                .containsOnlyOnce(false)
                .endsWith(false);
    }

    @Test
    void itIsRerunWhenItsInstanceDies() {
        instance.jvm.crash();
        fleet.new Instance();
        time.advance(60_000);

        assertThat(fleet.ticks()).containsExactly(at, at);
    }

    @ParameterizedTest
    @ValueSource(strings = {"while it runs", "while its retry waits", "before its instance dies"})
    void anotherCallersScheduleCallsItOff(String when) {
        if (when.contains("retry")) {
            fail();
        }
        instance.change(JobSchedule.once(later), null);
        if (when.contains("dies")) {
            instance.jvm.crash();
            instance = fleet.new Instance();
        } else if (when.contains("runs")) {
            fail();
        }
        time.advance(300_000);
        assertThat(fleet.store.listKeys("job", true, "", 1).join()).isEmpty();
        time.advance(301_000);

        assertThat(fleet.ticks()).containsExactly(at, later);
    }

    @Test
    void anEqualScheduleLeavesItsRetryAlsoIfAColumnHasRoundedIt() {
        fail();
        assertThat(instance.change(first, null)).isFalse();
        assertThat(instance.change(JobSchedule.once(at.plusNanos(400)), null)).isFalse();
        time.advance(11_000);
        TestJob.finish(fleet.last(), null);
        instance.change(JobSchedule.once(at.plusNanos(400)), null);
        time.advance(60_000);

        assertThat(fleet.ticks()).containsExactly(at, at);
    }

    @Test
    void itsOwnScheduleLeavesItsRetries() {
        instance.change(JobSchedule.once(later), run);
        fail();
        time.advance(11_000);
        fail();
        time.advance(21_000);
        TestJob.finish(fleet.last(), null);
        time.advance(600_000);

        assertThat(fleet.ticks()).containsExactly(at, at, at, later);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itCannotSnoozeItselfAfterAnotherCallersChange(boolean moved) {
        instance.change(moved ? JobSchedule.once(later.plusMillis(DAY)) : null, null);

        instance.change(JobSchedule.once(later), run);
        TestJob.finish(run, null);
        time.advance(700_000);

        assertThat(fleet.runs).hasSize(1);
        assertThat(fleet.store.listKeys("job", false, "", 1).join()).hasSize(moved ? 1 : 0);
    }

    @Test
    void aMoveByAnEarlierReleaseCallsItOffToo() {
        String text = fleet.store.readRecord(Deployment.KEY.name()).join().orElseThrow();
        String moved = RecordCodec.encode(
                RecordCodec.decode(text).scheduled(JobSchedule.once(later).toString(), time.now()));
        fleet.store.writeRecord(Deployment.KEY.name(), text, moved, false).join();

        fail();
        time.advance(601_000);

        assertThat(fleet.ticks()).containsExactly(at, later);
    }

    @Test
    void anAttemptThatWasTakenForDeadCannotSnoozeIt() {
        instance.jvm.crash();
        Deployment.Instance peer = fleet.new Instance();
        time.advance(60_000);
        TestJob.finish(fleet.last(), null);

        assertThat(peer.change(JobSchedule.once(later), run)).isFalse();
    }

    @Test
    void unscheduleAndTheSameAgainStartsItAfreshAfterTheRun() {
        assertThat(instance.change(null, null)).isTrue();
        instance.change(first, null);
        time.advance(5000);
        assertThat(fleet.runs).hasSize(1);

        fail();
        time.advance(60_000);

        assertThat(fleet.runs).extracting(each -> each.firing().attempt()).containsExactly(1, 1);
    }

    @Test
    void oneThatCouldNeverRunLeavesTheSchedule() {
        instance.change(JobSchedule.once(later), run);
        TestJob.finish(run, null);

        instance.change(first, null);
        instance.change(JobSchedule.once(at.minusSeconds(1)), null);
        time.advance(600_000);

        assertThat(fleet.ticks()).containsExactly(at, later);
    }

    @Test
    void ifAbsentLeavesAScheduleAndAFinishedOneOff() {
        KeyChange ifAbsent =
                new KeyChange(Deployment.KEY, JobSchedule.once(later).toString(), true, null);
        assertThat(instance.change(ifAbsent)).isFalse();
        TestJob.finish(run, null);
        assertThat(instance.change(ifAbsent)).isFalse();
        instance.change(null, null);

        assertThat(instance.change(ifAbsent)).isTrue();
        time.advance(600_000);

        assertThat(fleet.ticks()).containsExactly(at, later);
    }

    private void fail() {
        TestJob.finish(fleet.last(), new IllegalStateException());
    }
}
