package dev.singleinstance.internal.job.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.PlannedRun.Cause;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.testing.ManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class RepairTest {

    @Test
    void aSuccessStaysAheadOfAnEarlierAttemptFromAFasterClock() {
        Instant tick = ManualTime.START;
        RecordedRun cutOff = new PlannedRun(Trigger.CRON, tick, Cause.FIRED)
                .started("a", null, "fast", tick.plusSeconds(2))
                .ended(Outcome.ABANDONED, null, Optional.empty(), null);
        RecordedRun rerun =
                new PlannedRun(Trigger.CRON, tick, Cause.RERUN, cutOff).started("b", null, "slow", tick.plusSeconds(1));
        RecordedRun succeeded = rerun.ended(Outcome.SUCCEEDED, tick.plusSeconds(9), Optional.empty(), null);
        JobRecord stored = JobRecord.EMPTY.with(record -> {
            record.revision = 5;
            record.setNewestTick(Trigger.CRON.key(), tick);
            record.runs = List.of(rerun, cutOff);
        });

        assertThat(RepairRules.withRun(stored, succeeded, tick.plusSeconds(10), Duration.ofMinutes(10))
                        .runs())
                .containsExactly(succeeded, cutOff);
    }
}
