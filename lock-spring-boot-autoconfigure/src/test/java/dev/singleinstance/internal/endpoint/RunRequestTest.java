package dev.singleinstance.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.internal.endpoint.EndpointClient.Reply;
import dev.singleinstance.internal.observe.ObserveTest.Observing;
import dev.singleinstance.members.Fleet;
import dev.singleinstance.members.Fleet.Billing;
import dev.singleinstance.members.Fleet.Call;
import dev.singleinstance.members.Fleet.Report;
import dev.singleinstance.members.ShiftedTime;
import dev.singleinstance.testing.TcpProxy;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One request of an operator starts at most one run, and none when it is late. Two instances share a Redis. */
@Tag("slow")
class RunRequestTest {
    private static final Instant HOUR = Instant.parse("2030-01-07T01:00:00Z");
    private static final String ID = "requestId=0123-abcd";

    @AutoClose
    private final Fleet fleet = new Fleet().onRedis();

    private final ShiftedTime clock = fleet.clockAt(HOUR.minusSeconds(1800));
    private final List<TestApp> apps = new ArrayList<>();

    private EndpointClient start(String name, String... properties) {
        TestApp app = fleet.start(
                fleet.instance(name, properties)
                        .with(EndpointClient.EXPOSED)
                        .withBean(clock)
                        .withoutScheduling(),
                Observing.class,
                Report.class,
                Billing.class);
        app.bean(JobScheduler.class).schedule("report", "a/b", JobSchedule.every(Duration.ofHours(1)));
        apps.add(app);
        return new EndpointClient(app.bean(JobsEndpoint.class), "ann");
    }

    private static Reply run(EndpointClient instance, String... more) {
        return instance.call(
                "actOnAnyName",
                Stream.concat(Stream.of("job=report", "key=a/b", "action=run"), Stream.of(more))
                        .toArray(String[]::new));
    }

    private static Reply fate(EndpointClient instance) {
        return instance.call("jobs", "job=report", "key=a/b", ID);
    }

    @Test
    void oneIdStartsOneRunWhereverAndWheneverItArrives() {
        List<EndpointClient> both = List.of(start("a"), start("b"));
        assertThat(fate(both.get(0)).at("$.started")).isEqualTo(false);
        fleet.holdIf(call -> true);

        List<CompletableFuture<Reply>> atOnce = IntStream.range(0, 6)
                .mapToObj(i ->
                        CompletableFuture.supplyAsync(() -> run(both.get(i % 2), ID), task -> new Thread(task).start()))
                .toList();

        List<Reply> replies = atOnce.stream().map(CompletableFuture::join).toList();
        assertThat(replies).extracting(Reply::status).containsOnly(202);
        assertThat(replies)
                .filteredOn(reply -> reply.all("$..repeated").isEmpty())
                .hasSize(1);
        assertThat(fate(both.get(1)).at("$.run.outcome")).isEqualTo("running");
        fleet.release();
        fleet.ended(1, Outcome.SUCCEEDED);

        // These push its run out of the record.
        for (int i = 0; i < 11; i++) {
            apps.get(0).bean(JobScheduler.class).job("report", "a/b").runNow().join();
        }
        assertThat(run(both.get(1), ID).all("$..repeated")).containsExactly(true);
        assertThat(fate(both.get(0)).at("$.started")).isEqualTo(true);
        fleet.onlyCalls(12);
    }

    @Test
    void aRequestThatIsHeldUpOnItsWayToTheLockStartsNothingLate() {
        try (TcpProxy proxy = TcpProxy.to(fleet.redis().port())) {
            TestApp app = fleet.start(
                    fleet.instance("a")
                            .with(EndpointClient.EXPOSED)
                            .with("spring.data.redis.port=" + proxy.port())
                            .withBean(clock)
                            .withoutScheduling(),
                    Observing.class,
                    Billing.class);
            EndpointClient jobs = new EndpointClient(app.bean(JobsEndpoint.class), "ann");
            String notAfter = "notAfter=" + clock.now().plusSeconds(10);
            // Twenty seconds pass while it asks for the lock.
            proxy.rewriteRequests(command -> {
                if (command.contains("\r\nlock:billing\r\n")) {
                    clock.set(HOUR.minusSeconds(1780));
                }
                return command;
            });

            assertThat(jobs.call("act", "job=billing", "action=run", ID, notAfter)
                            .status())
                    .isEqualTo(410);
            assertThat(jobs.call("act", "job=billing", "action=pause", notAfter).status())
                    .isEqualTo(410);

            assertThat(jobs.call("job", "job=billing").at("$.paused")).isEqualTo(false);
            assertThat(jobs.call("job", "job=billing", ID).at("$.started")).isEqualTo(false);
            assertThat(fleet.calls()).isEmpty();
            assertThat(jobs.call("act", "job=billing", "action=run", ID).at("$.started"))
                    .isEqualTo(true);
            fleet.ended(1, Outcome.SUCCEEDED);
            app.close();
        }
    }

    @Test
    void aBusyRefusalSaysWhoIsRunningAndLeavesTheIdUnused() {
        EndpointClient a = start("a");
        EndpointClient b = start("b");
        fleet.holdIf(call -> true);
        run(a);

        Reply refused = run(b, ID);

        assertThat(refused.status()).isEqualTo(409);
        assertThat(refused.at("$.error")).asString().endsWith("is busy: it is held by 'a'");
        assertThat(List.of(refused.at("$.holders[0].instance"), refused.at("$.running.instance")))
                .containsOnly("a");
        fleet.release();
        fleet.ended(1, Outcome.SUCCEEDED);
        assertThat(run(b, ID).all("$..repeated")).isEmpty();
        assertThat(fleet.calls(2)).extracting(Call::instance).containsExactly("a", "b");
    }

    @Test
    void aFailedTickIsOfferedUntilItHasBeenRunAgain() {
        EndpointClient jobs = start("a");
        fleet.failIf(call -> fleet.calls().size() == 1);
        clock.set(HOUR);
        fleet.ended(1, Outcome.FAILED);
        run(jobs);
        fleet.ended(1, Outcome.SUCCEEDED);

        Reply key = jobs.call("jobs", "job=report", "key=a/b");
        assertThat(List.of(key.at("$.trouble"), key.at("$.failedTick"))).containsExactly("failing", HOUR.toString());

        run(jobs, ID, "scheduledAt=" + key.at("$.failedTick"));
        fleet.ended(2, Outcome.SUCCEEDED);
        assertThat(fleet.calls()).extracting(Call::tick).containsExactly(HOUR, null, HOUR);
        assertThat((Map<?, ?>) jobs.call("jobs", "job=report", "key=a/b").body())
                .allSatisfy((field, value) -> assertThat(field).isNotIn("trouble", "failedTick"));
    }

    @Test
    void badRequestsAreRefused() {
        EndpointClient jobs = start("a");

        assertThat(List.of(
                        run(jobs, "requestId=short"),
                        run(jobs, "requestId=with a space"),
                        run(jobs, "notAfter=soon"),
                        run(jobs, "action=pause", ID),
                        jobs.call("jobs", "offset=-1"),
                        jobs.call("jobs", "limit=0"),
                        jobs.call("jobs", "job=billing", "search=a"),
                        jobs.call("jobs", "job=report", "search=\ud83d")))
                .extracting(Reply::status)
                .containsOnly(400);
        assertThat(run(jobs, "key=typo", ID).status()).isEqualTo(404);
        assertThat(fleet.calls()).isEmpty();
    }
}
