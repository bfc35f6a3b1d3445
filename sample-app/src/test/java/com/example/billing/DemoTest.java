package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The demo's profile, with ticks each second so that the test need not wait for one. */
class DemoTest {

    @Test
    void showsARetryShardsAFailingKeyAndAWaiter() throws Exception {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                Instance app = Instance.start(
                        redis,
                        "alone",
                        "--spring.profiles.active=demo",
                        "--invoicing.cron=* * * * * *",
                        "--interest.cron=* * * * * *",
                        "--lock.jobs.invoicing.retry-delay=3s",
                        "--spring.lifecycle.timeout-per-shutdown-phase=200ms")) {
            assertThat(app.get("singleinstanceui/config.json").body().findValues("writable"))
                    .extracting(JsonNode::asBoolean)
                    .containsExactly(true, true);
            JobScheduler scheduler = app.bean(JobScheduler.class);
            await().until(() -> app.job("archive").at("/runs/0/done").asInt(0) > 0);
            assertThat(app.act("archive", "stop").status()).isEqualTo(200);
            await().until(() ->
                    app.job("archive").at("/runs/0/outcome").asString().equals("lost"));
            assertThat(scheduler.keys("statements")).contains("bakery", "corner-shop");
            scheduler
                    .keys("statements")
                    .forEach(key -> scheduler.schedule("statements", key, JobSchedule.every(Duration.ofSeconds(1))));
            await().until(() ->
                    !app.get("locks/sales-report").body().path("holders").isEmpty());
            // What a second instance would do.
            var rival = Threads.start(() -> {
                app.bean(Demo.class).publishReport();
                return null;
            });
            await().until(() ->
                    app.get("locks/sales-report").body().path("waiters").asInt() == 1);
            rival.cancel(true);

            await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                assertThat(app.job("invoicing").path("history"))
                        .anyMatch(run -> run.path("message").asString("").contains("payment provider"))
                        .anyMatch(run -> run.path("attempt").asInt(0) > 1
                                && run.path("outcome").asString().equals("succeeded"));
                assertThat(app.job("interest").path("shards")).hasSize(8).allMatch(shard -> shard.has("lastSuccess"));
                JsonNode keys = app.job("statements").path("keys");
                assertThat(keys)
                        .filteredOn(key -> key.path("failing").asBoolean())
                        .extracting(key -> key.path("key").asString())
                        .containsExactly("corner-shop");
                assertThat(keys).anyMatch(key -> key.has("lastSuccess"));
            });
        }
    }
}
