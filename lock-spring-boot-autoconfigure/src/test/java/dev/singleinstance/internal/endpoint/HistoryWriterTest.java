package dev.singleinstance.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.history.HistoryWriter;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Wire;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** The history when its writes go wrong, on a manual clock. */
@ExtendWith(OutputCaptureExtension.class)
class HistoryWriterTest {
    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final Wire wire = new Wire();
    private final StoreCalls calls = new StoreCalls(wire.to(store), time, Duration.ofSeconds(2));
    private final Core core = Core.on(store, time, "a");

    private void listen(int size) {
        core.jobs().registry().addListener(new HistoryWriter(calls, time, size, true));
    }

    private void run(String job) {
        TestJob.finish(core.job(job, 30_000).start(Firing.direct()).orElseThrow(), null);
    }

    private List<String> stored(String job) {
        return store.readHistory(job, 10_000).join().orElseThrow();
    }

    @Test
    void anUnansweredWriteHoldsUpNoRunAndNoOtherJobAndIsNoOutage(CapturedOutput output) {
        listen(100);
        wire.next(1, "appendHistory", Wire.Fate.SILENT);
        run("stuck");
        time.advance(1);

        run("stuck");
        run("other");
        time.advance(1);
        assertThat(stored("other")).hasSize(1);

        time.advance(3000);
        assertThat(stored("stuck")).as("the first, its repeat and the second").hasSize(3);
        Object page = new HistoryPages(calls, 100)
                .addTo(JobDescriptions.Description.withoutRecord(new Json()), "stuck", 10, null)
                .status(200)
                .getBody();
        assertThat(new EndpointClient.Reply(200, page).all("$.history")).hasSize(2);
        assertThat(output.getAll()).doesNotContain("lock store is failing");
    }

    @Test
    void onlySoManyEntriesOfOneJobWaitAndTheyCrowdOutNoOthers(CapturedOutput output) {
        listen(10_000);
        wire.cut();
        IntStream.range(0, 2100).forEach(i -> run("job"));
        run("other");
        time.advance(30_000);
        wire.mend();
        time.advance(60_000);

        assertThat(stored("job")).hasSize(2000);
        assertThat(stored("other")).hasSize(1);
        assertThat(output.getAll()).containsOnlyOnce("An entry is missing from the history of job 'job'");
    }

    @Test
    @Tag("slow")
    void aFloodIsLoggedOnceAMinute(CapturedOutput output) {
        listen(1);
        for (int wave = 0; wave < 3; wave++) {
            IntStream.range(0, 2010).forEach(i -> run("job"));
            time.advance(1000);
        }

        assertThat(output.getAll()).containsOnlyOnce("An entry is missing");
    }

    @Test
    void aSizeOfZeroWritesNothing() {
        listen(0);

        run("job");
        time.advance(1000);

        assertThat(wire.steps()).isEmpty();
    }
}
