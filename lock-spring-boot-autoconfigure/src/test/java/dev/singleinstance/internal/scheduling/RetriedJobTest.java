package dev.singleinstance.internal.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.TestApp;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.scheduling.annotation.Scheduled;

/** The attributes for retries and a backlog, in a real context. */
class RetriedJobTest {
    @AutoClose
    private final TestApp app = new TestApp();

    static class Failing extends Probe {
        @Scheduled(fixedRateString = "1h")
        @SingleInstance(name = "job", retries = 1, retryDelay = "50ms")
        void run() {
            seen.add(Map.entry(context.scheduledAt().orElseThrow(), context.attempt()));
            throw new IllegalStateException("the job's own");
        }
    }

    @Test
    @Tag("slow")
    void aRetryHasTheSameTickAndTheNextAttempt() {
        List<Object> reports =
                app.with("lock.jobs.job.retries=2").start(Failing.class).seen().next(6);
        Object tick = ((Map.Entry<?, ?>) reports.get(0)).getKey();
        assertThat(reports)
                .filteredOn(Map.Entry.class::isInstance)
                .containsExactly(Map.entry(tick, 1), Map.entry(tick, 2), Map.entry(tick, 3));
    }

    @ParameterizedTest
    @CsvSource({
        "catch-up=Every, Set catchUpWithin",
        "catch-up=all, Write newest or every",
        "retry-delay=10, has no unit",
        "retries=-1, is not a count"
    })
    void aBadSettingStopsTheStart(String setting, String advice) {
        assertThatThrownBy(() -> app.with("lock.jobs.job." + setting).start(Failing.class))
                .hasMessageContaining(advice);
    }
}
