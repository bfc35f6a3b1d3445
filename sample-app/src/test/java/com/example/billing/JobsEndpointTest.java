package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;

@ExtendWith(TwoInstances.Shared.class)
class JobsEndpointTest {

    @Test
    void showsEveryJobWithItsScheduleAndRuns(TwoInstances app) throws Exception {
        JsonNode all = app.first().get("singleinstance").body();
        assertThat(all.path("jobs"))
                .extracting(job -> job.path("name").asString())
                .containsExactlyInAnyOrder(
                        "billing-run",
                        "interest",
                        "invoicing",
                        "monthly-close",
                        "tenant-export",
                        "order-reminder",
                        "statements",
                        "quick",
                        "stuck");

        // A tick from now on: an earlier one may have gone to an instance of another test.
        Instant now = Instant.parse(all.path("now").asString());
        JsonNode job = await().until(
                        () -> app.second().job("quick"),
                        seen -> seen.at("/runs/0").has("scheduledAt")
                                && Instant.parse(seen.at("/runs/0/scheduledAt").asString())
                                        .isAfter(now)
                                && hasSucceeded(seen));

        assertThat(job.propertyNames())
                .filteredOn(name -> !name.equals("historyNext"))
                .containsExactlyInAnyOrder(
                        "name",
                        "holders",
                        "waiters",
                        "waitingInstances",
                        "schedule",
                        "paused",
                        "canRun",
                        "now",
                        "nextTick",
                        "lastSuccess",
                        "runs",
                        "backlogSize",
                        "history");
        assertThat(job.path("schedule").asString()).contains("* * * * * *");
        assertThat(Instant.parse(job.path("nextTick").asString())).isAfter(now);
        assertThat(job.at("/runs/0").propertyNames())
                .containsExactlyInAnyOrder(
                        "instance", "trigger", "scheduledAt", "attempt", "startedAt", "durationMillis", "outcome");
        assertThat(job.at("/runs/0/instance").asString()).isIn("first", "second");
    }

    @Test
    void pauseStopsTicksInTheWholeFleetButNotRunNow(TwoInstances app) throws Exception {
        assertThat(app.first().act("quick", "pause").status()).isEqualTo(200);
        JsonNode paused = idle(app.second(), "quick");
        assertThat(paused.path("paused").asBoolean()).isTrue();
        assertThat(paused.has("nextTick")).isFalse();
        await().during(Duration.ofMillis(1500))
                .until(() -> app.second().job("quick").path("runs").equals(paused.path("runs")));

        runNow(app.second(), "quick");
        JsonNode ran = await().until(() -> app.first().job("quick"), JobsEndpointTest::hasSucceeded);
        assertThat(ran.at("/runs/0/trigger").asString()).isEqualTo("direct");
        assertThat(ran.at("/runs/0/instance").asString()).isEqualTo("second");
        assertThat(ran.path("paused").asBoolean()).isTrue();

        assertThat(app.second().act("quick", "resume").status()).isEqualTo(200);
        await().until(() -> app.first().job("quick").at("/runs/0").has("scheduledAt"));
    }

    @Test
    void billingRunsWithoutATick(TwoInstances app) throws Exception {
        app.first().act("billing-run", "pause");
        runNow(app.first(), "billing-run");

        JsonNode run = idle(app.second(), "billing-run").at("/runs/0");

        assertThat(run.path("trigger").asString()).isEqualTo("direct");
        assertThat(run.path("outcome").asString()).isEqualTo("succeeded");
        app.first().act("billing-run", "resume");
    }

    @Test
    void refusesAnUnknownJobOrAction(TwoInstances app) throws Exception {
        Instance.Reply unknown = app.first().get("singleinstance/nonesuch");
        assertThat(unknown.status()).isEqualTo(404);
        assertThat(unknown.body().path("error").asString()).contains("nonesuch");
        assertThat(app.first().act("nonesuch", "pause").status()).isEqualTo(404);
        assertThat(app.first().act("quick", "explode").status()).isEqualTo(400);
        assertThat(app.first().post("singleinstance/quick", Map.of()).status()).isEqualTo(400);
    }

    /** A tick that is about to be skipped holds the lock for a moment, and is answered with 409 like any holder. */
    private static void runNow(Instance instance, String job) throws Exception {
        int status = await().until(() -> instance.act(job, "run").status(), seen -> seen != 409);
        assertThat(status).isEqualTo(202);
    }

    private static JsonNode idle(Instance instance, String job) {
        return await().until(
                        () -> instance.job(job),
                        seen -> seen.path("holders").isEmpty()
                                && !seen.at("/runs/0/outcome").asString("").equals("running"));
    }

    private static boolean hasSucceeded(JsonNode job) {
        return job.at("/runs/0/outcome").asString("").equals("succeeded");
    }
}
