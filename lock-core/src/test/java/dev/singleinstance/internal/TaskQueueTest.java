package dev.singleinstance.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class TaskQueueTest {
    private final ManualTime time = new ManualTime();
    private final List<Integer> ran = new ArrayList<>();

    @Test
    void aTaskThatThrowsOrWaitsKeepsTheOrderOfTheRest() {
        TaskQueue queue = new TaskQueue(time::offload, 10, "tasks");
        queue.execute(() -> {
            throw new AssertionError("from the test");
        });
        CompletableFuture<Boolean> later = new CompletableFuture<>();
        time.schedule(Duration.ofSeconds(1), () -> later.complete(true));
        queue.submit(() -> later.thenRun(() -> ran.add(1)));
        queue.execute(() -> ran.add(2));
        time.advance(1000);
        assertThat(ran).containsExactly(1, 2);
    }

    @Test
    void aStalledLogKeepsTenThousandLinesAndSaysSoOnce(CapturedOutput output) {
        CompletableFuture<Boolean> stalled = new CompletableFuture<>();
        CompletableFuture<Boolean> resumed = new CompletableFuture<>();
        try (SystemTimekeeper real = new SystemTimekeeper()) {
            real.log(() -> {
                stalled.complete(true);
                resumed.join();
            });
            stalled.join();
            IntStream.range(0, 30_000).forEach(line -> real.log(() -> ran.add(line)));
            resumed.complete(true);
            await().until(() -> output.getAll().contains("further ones are dropped"));
        }
        assertThat(ran).hasSize(10_000).isSorted();
        assertThat(output.getAll()).containsOnlyOnce("10000 log lines were waiting");
    }
}
