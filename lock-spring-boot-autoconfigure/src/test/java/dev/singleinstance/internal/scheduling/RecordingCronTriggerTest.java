package dev.singleinstance.internal.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

class RecordingCronTriggerTest {

    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private Instant now = START;
    private final SimpleTriggerContext context = new SimpleTriggerContext(new Clock() {
        @Override
        public Instant instant() {
            return now;
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            throw new UnsupportedOperationException();
        }
    });
    private final RecordingCronTrigger trigger =
            new RecordingCronTrigger(new CalendarTrigger(new CronTrigger("* * * * * *"), Optional.empty()));

    @ParameterizedTest
    @ValueSource(longs = {-20, 0, 3500})
    void earlyOrLateFiringKeepsItsTick(long latenessMillis) {
        Instant tick = trigger.nextExecution(context);
        now = tick.plusMillis(latenessMillis);

        assertThat(trigger.take()).isEqualTo(tick);
    }

    @Test
    void firingThatNeverRanLeavesLaterOnesTheirOwnTicks() {
        handOut(3);
        now = START.plusSeconds(2);

        assertThat(trigger.take()).isEqualTo(now);
    }

    @Test
    void longBacklogTakesNoTickThatIsStillToCome() {
        handOut(101);
        now = START.plusSeconds(100);

        assertThat(Stream.generate(trigger::take).limit(100)).allMatch(tick -> !tick.isAfter(now));
    }

    private void handOut(int count) {
        for (int i = 0; i < count; i++) {
            now = trigger.nextExecution(context);
            context.update(now, now, now);
        }
    }
}
