package dev.singleinstance.internal.scheduling;

import static dev.singleinstance.testing.ManualTime.START;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.testing.ManualTime;
import java.time.Duration;
import java.time.Instant;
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
        SettableClock clock = new SettableClock();
        RateWindows windows = new RateWindows(clock, PERIOD, Duration.ofSeconds(5));

        time.jump(5_000);
        clock.setAheadBy = Duration.ofHours(1);

        assertThat(windows.take()).isEqualTo(START.plusSeconds(3600));
    }

    private final class SettableClock implements Timekeeper {
        private Duration setAheadBy = Duration.ZERO;

        @Override
        public long nanoTime() {
            return time.nanoTime();
        }

        @Override
        public Instant now() {
            return time.now().plus(setAheadBy);
        }

        @Override
        public void schedule(Duration delay, Runnable task) {
            time.schedule(delay, task);
        }

        @Override
        public void offload(Runnable task) {
            time.offload(task);
        }
    }
}
