package dev.singleinstance.internal.declaration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobKey;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.testing.TestApp;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.annotation.Scheduled;

/** What an attribute becomes where it is not set. */
class DefaultsTest {

    @Retention(RetentionPolicy.RUNTIME)
    @SingleInstance(name = "composed", interruptOnLoss = true)
    @interface Strict {}

    static class Jobs {
        @Scheduled(cron = "0 0 0 29 2 *")
        @SingleInstance(name = "plain")
        void plain() {}

        @Scheduled(cron = "0 0 0 29 2 *")
        @SingleInstance(
                name = "written",
                reruns = 0,
                retries = 0,
                interruptOnLoss = true,
                catchUp = CatchUp.NEWEST,
                catchUpWithin = "0s")
        void written() {}

        @SingleInstance(name = "task")
        void task() {}

        @SingleInstance(name = "keyed")
        void keyed(@JobKey String key) {}

        @Strict
        void composed() {}
    }

    @AutoClose
    private final TestApp app = new TestApp();

    @Test
    void onlyAScheduledCronCatchesUpAndATaskIsNotRerun() {
        app.start(Jobs.class);

        assertThat(Stream.of("plain", "written", "task", "keyed").map(this::settingsOf))
                .extracting(JobSettings::catchUpWithin, JobSettings::reruns)
                .containsExactly(
                        tuple(Duration.ofHours(1), JobSettings.UNSET),
                        tuple(Duration.ZERO, 0),
                        tuple(Duration.ZERO, 0),
                        tuple(Duration.ZERO, JobSettings.UNSET));
    }

    @Test
    void houseRulesFillInWhatNeitherCodeNorAnOverrideSets() {
        app.with(
                        "lock.defaults.retries=4",
                        "lock.defaults.interrupt-on-loss=false",
                        "lock.defaults.catchUp=every",
                        "lock.jobs.task.retries=7")
                .withVariables("LOCK_DEFAULTS_CATCH_UP_WITHIN=2d")
                .start(Jobs.class);

        Duration days = Duration.ofDays(2);
        assertThat(Stream.of("plain", "written", "task", "keyed", "composed").map(this::settingsOf))
                .extracting(
                        JobSettings::retries,
                        JobSettings::interruptOnLoss,
                        JobSettings::catchUp,
                        JobSettings::catchUpWithin)
                .containsExactly(
                        tuple(4, false, CatchUp.EVERY, days),
                        tuple(0, true, CatchUp.NEWEST, Duration.ZERO),
                        tuple(7, false, CatchUp.EVERY, days),
                        tuple(4, false, CatchUp.NEWEST, Duration.ZERO),
                        tuple(4, true, CatchUp.EVERY, days));
    }

    @ParameterizedTest
    @ValueSource(strings = {"name=a", "shards=2", "retrys=1", "retries=many", "catch-up=every"})
    void aDefaultThatCannotBeMeantStopsStartUp(String property) {
        assertThatThrownBy(() -> app.with("lock.defaults." + property).start(Jobs.class))
                .rootCause()
                .hasMessageContaining("lock.defaults." + property.split("=", -1)[0]);
    }

    private JobSettings settingsOf(String job) {
        return app.bean(JobEngine.class).registry().find(job).orElseThrow().settings();
    }
}
