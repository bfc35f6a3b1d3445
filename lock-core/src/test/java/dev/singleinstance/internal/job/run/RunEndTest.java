package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A run ends in one way, and an owed one is handed to the scheduler once. */
class RunEndTest {

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final Core core = Core.on(store, time, "a");

    @ParameterizedTest
    @ValueSource(ints = {5, 5000})
    @Tag("slow")
    void itsOutcomeIsStoredAndItsLockFreeWhenItsThreadMovesOn(int jobs) {
        for (int i = 0; i < jobs; i++) {
            TestJob.finish(
                    core.job("job-" + i, 30_000)
                            .start(new Firing(Trigger.CRON, time.now()))
                            .orElseThrow(),
                    null);

            assertThat(store.isBusy("job-" + i).join()).isFalse();
            assertThat(store.readRecord("job-" + i).join().orElseThrow()).contains("outcome=succeeded");
        }
    }

    @Test
    void aDueRetryIsNotQueuedAgainWhileTheSchedulerIsBusy() {
        List<Firing> queued = new ArrayList<>();
        TestJob job = core.job(new JobSettings(
                        LockRequest.exclusive("job"),
                        true,
                        0,
                        Duration.ZERO,
                        CatchUp.NEWEST,
                        1,
                        Duration.ofSeconds(1),
                        1,
                        false,
                        0))
                .startingLateWith(queued::add);
        core.jobs().startRecovery();
        TestJob.finish(job.start(new Firing(Trigger.CRON, time.now())).orElseThrow(), new IllegalStateException());

        time.advance(60_000);

        assertThat(queued).extracting(Firing::attempt).containsExactly(2);
    }
}
