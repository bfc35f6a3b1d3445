package dev.singleinstance.internal.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;

/** A refresh destroys a job's bean and makes another, with the cron and the attributes that are configured by then. */
@Tag("slow")
class RefreshedJobTest {
    @AutoClose
    private final TestApp app = new TestApp().with("cron=* * * * * *", "within=1h");

    static class Refreshing {
        @Bean
        static org.springframework.cloud.context.scope.refresh.RefreshScope refreshScope() {
            return new org.springframework.cloud.context.scope.refresh.RefreshScope();
        }
    }

    @RefreshScope
    static class Refreshed extends Probe {
        @Value("${cron}")
        private String madeFor;

        @Scheduled(cron = "${cron}", zone = "UTC")
        @SingleInstance(name = "job", ttl = "1s", catchUpWithin = "${within}")
        void run() {
            seen.add(madeFor);
        }
    }

    @ParameterizedTest
    @CsvSource({"-,", "0 0 0 29 2 *, cron 0 0 0 29 2 * UTC"})
    void theOldCronAndTheOldBeanAreGone(String cron, String schedule) {
        app.start(Refreshing.class, Refreshed.class);
        assertThat(app.seen().next(String.class)).isEqualTo("* * * * * *");

        refresh(cron);

        Job job = app.bean(JobEngine.class).registry().find("job").orElseThrow();
        assertThat(job.triggers().description()).isEqualTo(Optional.ofNullable(schedule));
        assertThat(job.settings().catchUpWithin()).isEqualTo(Duration.ofHours(2));
        assertThat(app.bean(ThreadPoolTaskScheduler.class).submit(() -> {})).succeedsWithin(Duration.ofSeconds(10));
        assertThat(app.bean(ScheduledTaskHolder.class).getScheduledTasks()).hasSize(schedule == null ? 0 : 1);
        app.seen().next(app.seen().soFar().size());
        assertThat(app.bean(JobScheduler.class).job("job").runNow()).succeedsWithin(Duration.ofSeconds(10));
        assertThat(app.seen().next(String.class)).isEqualTo(cron);
    }

    @Test
    void aJobFiresAgainOnceABadRefreshIsCorrected() {
        app.with("cron=-").start(Refreshing.class, Refreshed.class);

        refresh("no cron");
        refresh("*/1 * * * * *");

        assertThat(app.seen().next(String.class)).isEqualTo("*/1 * * * * *");
    }

    private void refresh(String cron) {
        app.bean(ConfigurableEnvironment.class)
                .getPropertySources()
                .addFirst(new MapPropertySource("new", Map.of("cron", cron, "within", "2h")));
        app.bean(org.springframework.cloud.context.scope.refresh.RefreshScope.class)
                .refreshAll();
    }
}
