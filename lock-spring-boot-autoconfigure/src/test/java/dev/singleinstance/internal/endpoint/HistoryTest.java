package dev.singleinstance.internal.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import dev.singleinstance.LossReason;
import dev.singleinstance.autoconfigure.ObserveAutoConfiguration;
import dev.singleinstance.internal.endpoint.EndpointClient.Reply;
import dev.singleinstance.internal.history.HistoryWriter;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.observe.ObserveTest.Called;
import dev.singleinstance.internal.observe.RunTracing;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TcpProxy;
import dev.singleinstance.testing.TestApp;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.test.simple.SimpleTracer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;

/** What an operator finds the next morning, on a real Redis. */
@ExtendWith(OutputCaptureExtension.class)
class HistoryTest {
    private static final String KEY = "lock:{lock:job}:history";

    @ImportAutoConfiguration(ObserveAutoConfiguration.class)
    static class Tracing {
        @Bean
        Tracer tracer() {
            return new SimpleTracer();
        }

        @Bean
        ObservationRegistry observations(Tracer tracer, RunTracing ours) {
            ObservationRegistry registry = ObservationRegistry.create();
            registry.observationConfig()
                    .observationHandler(ours)
                    .observationHandler(new DefaultTracingObservationHandler(tracer));
            return registry;
        }
    }

    @AutoClose
    private final RedisServer server = RedisServer.start(ServerBuild.REDIS_8_8);

    @AutoClose
    private final TestApp app = new TestApp().on(server).with(EndpointClient.EXPOSED);

    private void start(String... properties) {
        app.with(properties).start(Tracing.class, Called.class);
    }

    private void startAsUser(String commands) {
        var rules = new CommandArgs<>(StringCodec.UTF8)
                .addValues(("SETUSER app on >secret ~lock:* " + commands).split(" ", -1));
        server.commands().dispatch(CommandType.ACL, new StatusOutput<>(StringCodec.UTF8), rules);
        start("spring.data.redis.username=app", "spring.data.redis.password=secret");
    }

    private Reply job(String... arguments) {
        return new EndpointClient(app.bean(JobsEndpoint.class), null)
                .call(
                        "job",
                        Stream.concat(Stream.of("job=job"), Stream.of(arguments))
                                .toArray(String[]::new));
    }

    private void fail(RuntimeException failure) {
        assertThatThrownBy(() -> app.bean(Called.class).run(() -> {
                    app.seen()
                            .add(app.bean(Tracer.class).currentSpan().context().traceId());
                    throw failure;
                }))
                .isSameAs(failure);
    }

    private String awaitStored(String part) {
        return await().pollInterval(Duration.ofMillis(10))
                .until(() -> String.valueOf(server.commands().lindex(KEY, 0)), entry -> entry.contains(part));
    }

    @Test
    void aFailureSaysWhyAndNeedsNoScript() {
        startAsUser("+get +set +delex +ping +pttl +ltrim +lpush +lrange");

        fail(new IllegalStateException("all 100%\naccount=7", new IOException("disk full")));

        awaitStored("failed");
        Reply job = job();
        assertThat(
                        job.all(
                                "$.history[*]['outcome','attempt','traceId','exception','message','rootException','rootMessage']"))
                .containsExactly(Map.of(
                        "outcome", "failed",
                        "attempt", 1L,
                        "traceId", app.seen().next(String.class),
                        "exception", "java.lang.IllegalStateException",
                        "message", "all 100%\naccount=7",
                        "rootException", "java.io.IOException",
                        "rootMessage", "disk full"));
        assertThat(job.at("$.history[0].frames[0]")).asString().contains("HistoryTest.aFailureSaysWhy");
    }

    @Test
    void messagesCanBeKeptOutOfTheStore() {
        start("lock.history.include-message=false");

        fail(new IllegalStateException("card 4111", new IOException("card 4111")));

        assertThat(awaitStored("failed"))
                .contains("IllegalStateException", "IOException", "HistoryTest")
                .doesNotContain("card");
    }

    @Test
    void aHugeFailureTakesAtMostFourKilobytes() {
        start("lock.instance-id=" + "é".repeat(3000));
        RuntimeException failure = new IllegalStateException("\uD83D\uDE00%\n".repeat(100_000));
        failure.initCause(new IOException("€".repeat(100_000), failure));
        failure.setStackTrace(Stream.generate(() -> new StackTraceElement("Class".repeat(100), "method", "File", 1))
                .limit(1000)
                .toArray(StackTraceElement[]::new));

        fail(failure);

        assertThat(awaitStored("failed").getBytes(UTF_8)).hasSizeBetween(3900, 4000);
        assertThat(job().at("$.history[0].message"))
                .asString()
                .startsWith("\uD83D\uDE00%\n")
                .endsWith("...")
                .doesNotContain("?");
    }

    @Test
    void pagesHoldTheLastEntriesOnceEachWhileNewOnesArrive() {
        start("lock.history.size=14");
        IntStream.rangeClosed(1, 16).forEach(i -> fail(new IllegalStateException("" + i)));
        awaitStored("message=16");
        assertThat(server.commands().llen(KEY)).isEqualTo(14);

        Reply first = job("limit=3");
        fail(new IllegalStateException("17"));
        awaitStored("message=17");
        Reply second = job("before=" + first.at("$.historyNext"));

        assertThat(first.all("$.history[*].message")).containsExactly("16", "15", "14");
        assertThat(second.all("$.history[*].message"))
                .containsExactly("13", "12", "11", "10", "9", "8", "7", "6", "5", "4");
        assertThat(second.all("$..historyNext")).isEmpty();
        assertThat(second.all("$.runs")).hasSize(10);
        assertThat(List.of(
                        job("limit=0").status(),
                        job("before=2030-01-01T00:00:00Z").status()))
                .containsOnly(400);
    }

    @Test
    void lossesMissedTicksAndRunsThatOnlyTheRecordHasAreShownInOrder() {
        server.commands()
                .set(
                        "lock:{lock:job}:job",
                        "v=1 rev=1 | id=1 trigger=direct by=web-2 start=2020-01-01T00:00:00Z outcome=succeeded end=2020-01-01T00:00:01Z");
        server.commands().lpush(KEY, "no entry", "id=1-a\nmessage=%");
        start();
        Instant night = Instant.parse("2021-01-01T02:00:00Z");
        app.bean(HistoryWriter.class)
                .missed(
                        JobId.of("job"),
                        new MissedTicks(night, night.plus(Duration.ofDays(2)), 3, MissedTicks.Cause.NOBODY_UP));
        app.bean(Called.class).run(() -> {
            Lease lease = app.bean(LockContext.class).lease();
            CompletableFuture<LossReason> lost = new CompletableFuture<>();
            lease.onLoss(lost::complete);
            server.commands().del("lock:job");
            return lost.join().name();
        });
        awaitStored("lost");

        app.bean(Called.class).run(() -> {
            app.seen().add(job());
            return "done";
        });

        Reply job = app.seen().next(Reply.class);
        assertThat(job.all("$.history[*].outcome")).containsExactly("running", "lost", "missed", "succeeded");
        assertThat(job.at("$.history[1].lossReason")).isEqualTo("revoked");
        assertThat(job.at("$.history[2]"))
                .isEqualTo(Map.of(
                        "outcome",
                        "missed",
                        "cause",
                        "nobody_up",
                        "count",
                        3L,
                        "firstTick",
                        "2021-01-01T02:00:00Z",
                        "lastTick",
                        "2021-01-03T02:00:00Z"));
        assertThat(job.all("$.runs[*].outcome")).containsExactly("running", "lost", "succeeded");
    }

    @Test
    void aDenialIsLoggedOnceAndTheRecordsRunsAreShown(CapturedOutput output) {
        startAsUser("+get +set +delex +ping +pttl +lpush");

        IntStream.range(0, 12).forEach(i -> app.bean(Called.class).run(() -> "done"));

        Reply job = job();
        assertThat(job.all("$.history[*].outcome")).hasSize(10).containsOnly("succeeded");
        assertThat(job.at("$.historyError")).asString().contains("+lrange");
        app.close();
        assertThat(output.getAll()).containsOnlyOnce("denies what the history").doesNotContain("lock store is failing");
        assertThat(server.commands().exists(KEY))
                .as("a list that nobody may trim")
                .isZero();
    }

    @Test
    void shutdownWaitsForAnEntryThatHasToBeRepeated() {
        try (TcpProxy network = TcpProxy.to(server.port())) {
            start("spring.data.redis.port=" + network.port());
            network.dropNextReplyTo("LTRIM", true);

            app.bean(Called.class).run(() -> "done");
            app.close();

            assertThat(network.hasDropped()).isTrue();
            assertThat(server.commands().lrange(KEY, 0, -1))
                    .singleElement()
                    .asString()
                    .contains("outcome=succeeded");
        }
    }
}
