package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.Batcher;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Wire;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** An {@code Error} can swallow a store's answer on its way to the code that waits for it. No thread or queue waits for ever. */
class LostAnswerTest {

    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final ManualTime time = new ManualTime();
    private final Wire wire = new Wire();
    private final TestJob job = Core.on(wire.to(new MemoryStore(time)), new LosingTime(), "a", TIMEOUT)
            .job("job", 30_000);
    private boolean losesNextTask;

    @Test
    void aStartIsGivenUp() {
        wire.next(1, "readRecord", Wire.Fate.SILENT);
        Firing firing = new Firing(Trigger.CRON, time.now());

        var start = job.jobs().start(job.job().id(), firing);
        loseTheAnswer();
        time.advance(15_000);
        assertThat(start).isNotDone();
        time.advance(10_000);

        assertThat(start).isCompletedWithValue(Optional.empty());
        assertThat(firing.verdict()).isCompletedWithValue(Optional.of(Outcome.STORE_FAILURE));
    }

    @Test
    void soIsAnEnd() {
        Run run = job.start(new Firing(Trigger.CRON, time.now())).orElseThrow();
        wire.next(1, "writeRecord", Wire.Fate.SILENT);

        var end = TestJob.leave(run, null);
        loseTheAnswer();
        time.advance(15_000);
        assertThat(end).isNotDone();
        time.advance(10_000);

        assertThat(end).isCompleted();
    }

    @Test
    void andABatch() {
        List<List<String>> sent = new ArrayList<>();
        Batcher<String, String> batcher = new Batcher<>(10, TIMEOUT, time, batch -> {
            sent.add(batch);
            return new CompletableFuture<>();
        });

        for (String call : List.of("a", "b", "c")) {
            var unused = batcher.add(call, () -> false);
            time.advance(15_000);
        }

        assertThat(sent).containsExactly(List.of("a"), List.of("b", "c"));
    }

    /** The call times out, and the task that would go on from there is lost. */
    private void loseTheAnswer() {
        time.advance(TIMEOUT.toMillis() - 1);
        losesNextTask = true;
    }

    private final class LosingTime implements Timekeeper {
        @Override
        public long nanoTime() {
            return time.nanoTime();
        }

        @Override
        public Instant now() {
            return time.now();
        }

        @Override
        public void schedule(Duration delay, Runnable task) {
            time.schedule(delay, task);
        }

        @Override
        public void offload(Runnable task) {
            if (!losesNextTask) {
                time.offload(task);
            }
            losesNextTask = false;
        }

        @Override
        public void log(Runnable line) {
            line.run();
        }
    }
}
