package dev.singleinstance.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** What the jobs of a {@link TestApp} report, and what its scheduler's error handler is given, in order. */
public final class Seen {

    private final BlockingQueue<Object> reports = new LinkedBlockingQueue<>();

    public void add(Object report) {
        reports.add(report);
    }

    /** Waits for the next reports, and removes them. */
    public List<Object> next(int count) {
        await().pollInterval(Duration.ofMillis(5))
                .untilAsserted(() -> assertThat(reports).hasSizeGreaterThanOrEqualTo(count));
        List<Object> next = new ArrayList<>();
        reports.drainTo(next, count);
        return next;
    }

    public <T> T next(Class<T> type) {
        Object report = next(1).get(0);
        assertThat(report).isInstanceOf(type);
        return type.cast(report);
    }

    public List<Object> soFar() {
        return List.copyOf(reports);
    }
}
