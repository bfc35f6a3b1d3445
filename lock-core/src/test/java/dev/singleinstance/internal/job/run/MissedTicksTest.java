package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.job.run.HourlyFleet.hour;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.job.rules.MissedTicks.Cause;
import java.time.Duration;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class MissedTicksTest {
    private final HourlyFleet fleet = new HourlyFleet();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void ticksWithNobodyUpAreReportedOnceInTheFleet(boolean catchesUp, CapturedOutput output) {
        fleet.configure(CatchUp.NEWEST, Duration.ofHours(catchesUp ? 9 : 0), 0, Duration.ZERO);
        HourlyFleet.Instance first = fleet.start();
        fleet.advanceTo(1.5);
        first.jvm.crash();
        fleet.advanceTo(4.5);
        fleet.start();
        fleet.start();
        fleet.advanceTo(4.6);
        MissedTicks expected = new MissedTicks(hour(2), hour(catchesUp ? 3 : 4), catchesUp ? 2 : 3, Cause.NOBODY_UP);
        assertThat(fleet.missed).containsExactly(expected);
        fleet.advanceTo(7.5);
        assertThat(fleet.missed).containsExactly(expected);
        assertThat(output.getAll())
                .containsOnlyOnce("Job 'job' missed " + expected.count() + " ticks, from " + hour(2));
    }

    @ParameterizedTest
    @EnumSource(names = {"RUN_IN_PROGRESS", "PAUSED"})
    void theCauseIsNamed(Cause cause) {
        fleet.runMillis = cause == Cause.PAUSED ? 100 : 5 * HourlyFleet.HOUR / 2;
        HourlyFleet.Instance first = fleet.start();
        fleet.start();
        fleet.advanceTo(1.5);
        fleet.runMillis = 100;
        first.job.setPaused(cause == Cause.PAUSED);
        fleet.advanceTo(3.1);
        first.job.setPaused(false);
        fleet.advanceTo(5.5);
        assertThat(fleet.runs).containsExactly("1/1", "4/1", "5/1");
        assertThat(fleet.missed)
                .containsExactly(
                        new MissedTicks(hour(2), hour(2), 1, cause), new MissedTicks(hour(3), hour(3), 1, cause));
    }
}
