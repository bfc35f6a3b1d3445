package dev.singleinstance.internal.scheduling;

import static dev.singleinstance.testing.ManualTime.START;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.testing.ManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RateWindowsTest {

    private static final Duration PERIOD = Duration.ofSeconds(10);

    private final ManualTime time = new ManualTime();

    @Test
    void jitterAcrossABoundaryNeitherSkipsNorRepeatsAWindow() {
        RateWindows windows = new RateWindows(time, PERIOD, PERIOD.minusMillis(5));

        Stream<Instant> ticks = Stream.of(9_995, 10_040, 9_961).map(gap -> {
            time.jump(gap);
            return windows.take();
        });

        assertThat(ticks).containsExactly(START, START.plusSeconds(10), START.plusSeconds(20));
    }

    @Test
    void followsAWallClockThatWasSet() {
        AtomicReference<Duration> setAheadBy = new AtomicReference<>(Duration.ZERO);
        RateWindows windows = new RateWindows(time.skewedBy(setAheadBy::get), PERIOD, Duration.ofSeconds(5));

        time.jump(5_000);
        setAheadBy.set(Duration.ofHours(1));

        assertThat(windows.take()).isEqualTo(START.plusSeconds(3600));
    }
}
