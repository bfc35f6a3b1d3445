package dev.singleinstance.members;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.job.run.KeySchedules;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.testing.Seen;
import dev.singleinstance.testing.TestApp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.beans.factory.annotation.Autowired;

public class TypedKeyTest {

    public record Unstable(String text) {}

    static class Jobs {
        @Autowired
        Seen seen;

        @SingleInstance(name = "number", retries = 0)
        void number(@JobKey long order) {
            seen.add(order);
        }

        @SingleInstance(name = "uuid")
        void uuid(@JobKey UUID id) {
            seen.add(id);
        }

        @SingleInstance(name = "day")
        void day(@JobKey DayOfWeek day) {
            seen.add(day);
        }

        @SingleInstance(name = "date")
        void date(@JobKey LocalDate date) {
            seen.add(date);
        }

        @SingleInstance(name = "unstable")
        void unstable(@JobKey Unstable key) {}

        @SingleInstance(name = "labels")
        void labels(@JobKey String key) {
            seen.add(MDC.getCopyOfContextMap());
        }
    }

    static class Unconvertible {
        @SingleInstance
        void run(@JobKey Runnable key) {}
    }

    @AutoClose
    private final TestApp app = new TestApp();

    private final JobSchedule now = JobSchedule.once(Instant.now());

    @Test
    void theMethodGetsTheValue() {
        JobScheduler scheduler = app.start(Jobs.class).bean(JobScheduler.class);
        UUID id = UUID.randomUUID();

        Map.of("number", "42", "uuid", id.toString(), "day", "MONDAY", "date", "2030-01-02")
                .forEach((job, key) -> scheduler.schedule(job, key, now));

        assertThat(app.seen().next(4)).containsExactlyInAnyOrder(42L, id, DayOfWeek.MONDAY, LocalDate.of(2030, 1, 2));
    }

    @Test
    void twoSpellingsOfOneValueAreOneKey() {
        JobScheduler scheduler = app.start(Jobs.class).bean(JobScheduler.class);

        scheduler.schedule("number", "007", JobSchedule.every(Duration.ofDays(9000)));

        assertThat(scheduler.keys("number")).containsExactly("7");
        assertThat(scheduler.unschedule("number", " 7")).isTrue();
    }

    @Test
    void aKeyThatTheMethodCannotTakeIsRefusedOrFails() {
        JobScheduler scheduler = app.start(Jobs.class).bean(JobScheduler.class);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> scheduler.schedule("number", "acme", now))
                .withMessageContaining("is no long");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> scheduler.schedule("unstable", "a", now))
                .withMessageContaining("toString");

        KeySchedules keys = app.bean(JobEngine.class).keys();
        keys.apply(new KeyChange(JobId.key("number", "acme"), "every PT0.1S")).join();

        await().until(() -> keys.page(JobId.of("number"), true, "", 1).join().contains("acme"));
        assertThat(scheduler.unschedule("number", "acme")).isTrue();
    }

    @Test
    void aTypeWithoutAConversionStopsStartUp() {
        assertThatThrownBy(() -> app.start(Unconvertible.class))
                .hasStackTraceContaining("cannot convert to and from a String");
    }

    @Test
    void theLoggingContextNamesTheRun() {
        app.start(Jobs.class).bean(JobScheduler.class).schedule("labels", "a\nb", now);
        assertThat(app.seen().next(1))
                .containsExactly(Map.of(
                        "job",
                        "labels",
                        "jobKey",
                        "a%0Ab",
                        "jobTick",
                        now.at().orElseThrow().toString(),
                        "jobAttempt",
                        "1"));

        app.bean(Jobs.class).labels("direct");

        assertThat(MDC.getCopyOfContextMap()).isNullOrEmpty();
    }
}
