package dev.singleinstance.internal.aspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.TestApp;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.annotation.Scheduled;

@ExtendWith(OutputCaptureExtension.class)
class FailedStageTest {

    static class Export {
        @Scheduled(fixedRateString = "30d")
        @SingleInstance(name = "export")
        CompletableFuture<Void> run() {
            return CompletableFuture.failedFuture(new IllegalStateException("the disk is full"));
        }
    }

    @Test
    void theFailureOfAScheduledStageIsLogged(CapturedOutput output) {
        try (TestApp app = new TestApp().start(Export.class)) {
            await().untilAsserted(() -> assertThat(output).contains("Job 'export' failed", "the disk is full"));
        }
    }
}
