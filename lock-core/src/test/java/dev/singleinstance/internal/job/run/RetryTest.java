package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RunRequest;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RetryTest {
    private final HourlyFleet fleet = new HourlyFleet();

    private void retries(int retries, Duration delay) {
        fleet.configure(CatchUp.NEWEST, Duration.ZERO, retries, delay);
        fleet.fails = firing -> true;
    }

    private long millisBetweenStarts(int later) {
        return Duration.between(fleet.startTimes.get(later - 1), fleet.startTimes.get(later))
                .toMillis();
    }

    @Test
    void theDelayDoublesAndNoLockIsHeldMeanwhile() {
        retries(3, Duration.ofSeconds(10));
        fleet.start();
        fleet.start();
        fleet.advanceTo(1.001);
        assertThat(fleet.store.isBusy("job").join()).isFalse();
        fleet.advanceTo(1.9);
        assertThat(fleet.runs).containsExactly("1/1", "1/2", "1/3", "1/4");
        assertThat(millisBetweenStarts(1)).isBetween(10_100L, 11_000L);
        assertThat(millisBetweenStarts(2)).isBetween(20_100L, 21_000L);
        assertThat(millisBetweenStarts(3)).isBetween(40_100L, 41_000L);
        assertThat(fleet.record()).doesNotContain("rerun=");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRetryStartsOnTimeWhenTheInstanceThatFailedIsGone(boolean peerWasUp) {
        retries(1, Duration.ofSeconds(10));
        HourlyFleet.Instance first = fleet.start();
        fleet.advanceTo(0.9993);
        if (peerWasUp) {
            fleet.start();
        }
        fleet.advanceTo(1.0001);
        first.jvm.crash();
        if (!peerWasUp) {
            fleet.time.advance(5_000);
            fleet.start();
        }
        fleet.advanceTo(1.5);
        assertThat(fleet.runs).containsExactly("1/1", "1/2");
        assertThat(millisBetweenStarts(1)).isBetween(10_100L, 11_000L);
    }

    @Test
    void aNewerTickOvertakesARetryThatWaitsAndFollowsOneThatRuns() {
        retries(1, Duration.ofMinutes(90));
        HourlyFleet.Instance first = fleet.start();
        fleet.advanceTo(2.9);
        assertThat(fleet.runs).containsExactly("1/1", "2/1");

        first.jvm.crash();
        retries(1, Duration.ofMinutes(45));
        fleet.runMillis = 10 * 60_000;
        fleet.start();
        fleet.advanceTo(4.2);
        assertThat(fleet.runs).containsExactly("1/1", "2/1", "3/1", "3/2", "4/1");
    }

    @Test
    void rerunsAndRetriesAreCountedApartAndShareTheAttempts() {
        retries(1, Duration.ofSeconds(10));
        HourlyFleet.Instance first = fleet.start();
        fleet.advanceTo(1.00001);
        first.jvm.crash();
        fleet.start();
        fleet.advanceTo(1.5);
        assertThat(fleet.runs).containsExactly("1/1", "1/2", "1/3");
        assertThat(RecordCodec.decode(fleet.record()).runs())
                .extracting(RecordedRun::cause)
                .containsExactly("retry", "rerun", "");
    }

    @Test
    void neitherADirectCallNorAnOperatorsTickIsRetriedOrUsesUpATick() {
        retries(3, Duration.ofSeconds(1));
        HourlyFleet.Instance instance = fleet.start();
        instance.fire(Firing.direct());
        fleet.time.advance(60_000);
        instance.fire(Firing.byOperator(HourlyFleet.hour(0), RunRequest.UNCONDITIONAL));
        fleet.time.advance(60_000);
        assertThat(fleet.runs).containsExactly("direct/1", "0/1");
        assertThat(fleet.record()).doesNotContain("cron=", "trigger=cron", "retryAt");
    }
}
