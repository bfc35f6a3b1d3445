package dev.singleinstance.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunDetails;
import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.endpoint.EndpointClient.Reply;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import dev.singleinstance.internal.observe.ObserveTest.Observing;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import dev.singleinstance.testing.Wire;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;

/** The endpoints' actions, and the list of records that no code owns. */
@ExtendWith(OutputCaptureExtension.class)
class OperatorActionsTest {

    static class Nightly {
        @Scheduled(cron = "0 0 0 * * *", zone = "UTC")
        @SingleInstance(name = "nightly")
        void nightly() {}
    }

    static class Failing {
        @Scheduled(initialDelay = 0, fixedDelay = 3_600_000)
        @SingleInstance(name = "failing", retries = 2, retryDelay = "${delay}")
        void run() {
            throw new IllegalStateException("from the test");
        }
    }

    static class Listener {
        final List<JobRunDetails> heard = new CopyOnWriteArrayList<>();

        @EventListener
        void on(JobRunEvent event) {
            throw new IllegalStateException("from the test's listener");
        }

        @EventListener
        void on(JobRunDetails details) {
            heard.add(details);
        }
    }

    @AutoClose
    private final TestApp app = new TestApp().with(EndpointClient.EXPOSED);

    private EndpointClient jobsAs(String user) {
        return new EndpointClient(app.bean(JobsEndpoint.class), user);
    }

    @Test
    void runTakesATickOfTheScheduleAndEachActionNamesItsUser(CapturedOutput output) {
        app.start(Observing.class, Nightly.class);
        EndpointClient jobs = jobsAs("ann\nINFO");
        Instant tick = Instant.now().truncatedTo(ChronoUnit.DAYS).minus(Duration.ofDays(1));

        for (Object refused : List.of(tick.plusSeconds(1), tick.plus(Duration.ofDays(3)), "yesterday", "")) {
            Reply reply = jobs.call("act", "job=nightly", "action=run", "scheduledAt=" + refused);
            assertThat(reply.status()).isEqualTo(400);
            assertThat(reply.at("$.error")).asString().contains(refused.toString());
        }
        assertThat(jobs.call("act", "job=nightly", "action=pause", "scheduledAt=" + tick)
                        .status())
                .isEqualTo(400);
        assertThat(jobs.call("act", "job=nightly", "action=pause").status()).isEqualTo(200);
        assertThat(jobs.call("act", "job=nightly", "action=run", "scheduledAt= " + tick.atOffset(ZoneOffset.ofHours(2)))
                        .status())
                .isEqualTo(202);
        assertThat(jobsAs(null).call("act", "job=nightly", "action=resume").status())
                .isEqualTo(200);
        assertThat(app.tryAcquire("room")).isPresent();
        EndpointClient locks = new EndpointClient(app.bean(LocksEndpoint.class), "bob");
        locks.call(
                "forceRelease",
                "name=room",
                "digest=" + locks.call("lock", "name=room").at("$.holders[0].digest"));

        assertThat(jobs.call("job", "job=nightly").all("$.runs[*]['scheduledAt','cause']"))
                .containsExactly(Map.of("scheduledAt", tick.toString(), "cause", "operator"));
        assertThat(output.getAll())
                .contains(
                        "Job 'nightly' was paused by an operator, 'ann%0AINFO'",
                        "Job 'nightly' was run for " + tick + " by an operator, 'ann%0AINFO'",
                        "Job 'nightly' was resumed by an operator who is not logged in",
                        "The lock 'room' was force-released by an operator, 'bob'");
    }

    @Test
    void eachAttemptIsPublishedAndShownWithItsCause() {
        app.with("delay=10ms").start(Observing.class, Failing.class, Listener.class);

        await().untilAsserted(() -> assertThat(app.bean(Listener.class).heard)
                .filteredOn(details -> details.event().outcome() == Outcome.FAILED)
                .extracting(JobRunDetails::attempt)
                .containsExactly(1, 2, 3));

        Reply job = jobsAs(null).call("job", "job=failing");
        assertThat(job.all("$.history[*].attempt")).containsExactly(3L, 2L, 1L);
        assertThat(job.all("$.history[*].cause")).containsExactly("retry", "retry");
    }

    @Test
    void aRetryThatIsDueIsShown() {
        app.with("delay=10m").start(Observing.class, Failing.class);

        Reply job = await().until(
                        () -> jobsAs(null).call("job", "job=failing"),
                        seen -> !seen.all("$..nextRetry").isEmpty());

        assertThat(Instant.parse((String) job.at("$.nextRetry")))
                .isAfter(Instant.now().plusSeconds(500));
        assertThat(job.at("$.backlogSize")).isEqualTo(0);
    }

    @Test
    void recordsWithoutCodeAreListedUntilTheyAreDeleted() {
        try (RedisServer server = RedisServer.start(ServerBuild.DEFAULT)) {
            server.commands()
                    .set(
                            "lock:{lock:it's old}:job",
                            "v=1 rev=1 paused=true | id=1 trigger=direct by=web-1 start=2020-01-01T00:00:00Z outcome=failed");
            server.commands().set("lock:{lock:newer}:job", "v=2");
            server.commands().set("lock:{lock:nightly}:job", "v=1 rev=1");
            server.commands().set("lock:b:{lock:b:another fleet's}:job", "v=1 rev=1");
            app.on(server).start(Observing.class, Nightly.class);

            Reply all = await().until(
                            () -> jobsAs(null).call("jobs"),
                            seen -> !seen.all("$.unowned[*].paused").isEmpty());

            assertThat(all.all("$.unowned[*].name")).containsExactly("it's old", "newer");
            assertThat(all.at("$.unownedTruncated")).isEqualTo(false);
            assertThat(all.at("$.unowned[0].paused")).isEqualTo(true);
            assertThat(all.at("$.unowned[0].lastRun.startedAt")).isEqualTo("2020-01-01T00:00:00Z");
            assertThat(all.at("$.unowned[0].delete"))
                    .asString()
                    .startsWith("redis-cli DEL 'lock:{lock:it'\\''s old}:job' 'lock:{lock:it'\\''s old}:history'");
            assertThat(all.at("$.unowned[1].error")).isNotNull();

            server.commands().del("lock:{lock:it's old}:job");

            await().untilAsserted(() -> assertThat(jobsAs(null).call("jobs").all("$.unowned[*].name"))
                    .containsExactly("newer"));
            assertThat(server.commands().info("commandstats")).contains("cmdstat_scan:calls=1,");
            app.close();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SILENT", "REQUEST_LOST"})
    void aScanThatHangsOrFailsLeavesTheListingAsItIs(Wire.Fate fate, CapturedOutput output) {
        // The clock stands still, so no deadline of the store's ends the wait.
        ManualTime time = new ManualTime();
        Wire wire = new Wire();
        wire.next(1, "recordNames", fate);
        MemoryStore store = new MemoryStore(time);
        var records = new UnownedRecords(
                Core.on(store, time, "a").jobs(), new StoreCalls(wire.to(store), time, Duration.ofSeconds(2)), time);

        assertThat(records.addTo(new Json()).status(200).getBody())
                .isEqualTo(Map.of("unowned", List.of(), "unownedTruncated", true));
        time.advance(10_000);

        assertThat(records.addTo(new Json()).status(200).getBody()).containsEntry("unownedTruncated", false);
        assertThat(output.getAll()).doesNotContain("lock store is failing");
    }
}
