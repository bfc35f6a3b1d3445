package dev.singleinstance.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisMonitor;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestJob;
import io.lettuce.core.SetArgs;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What an operator sees in MONITOR and redis-cli. */
@ExtendWith(OutputCaptureExtension.class)
class WireProtocolTest {

    private static final String[] NO_SCRIPTS = {
        "--user", "app", "on", ">secret", "~lock:*", "+get", "+set", "+delex", "+ping", "+info", "+client"
    };
    private static final String[] LOGIN = {"spring.data.redis.username=app", "spring.data.redis.password=secret"};

    private static Firing tick(int second) {
        return new Firing(Trigger.CRON, Instant.ofEpochSecond(second));
    }

    @Test
    void aJobNeedsNoScriptOnRedis88() {
        try (RedisServer server = RedisServer.start(ServerBuild.REDIS_8_8, NO_SCRIPTS);
                Cores cores = new Cores();
                RedisMonitor monitor = server.monitor()) {
            Run run = cores.at(server.port(), LOGIN)
                    .job("billing-run", 3000)
                    .start(tick(1))
                    .orElseThrow();
            String token = server.commands().get("lock:billing-run");
            String renewal =
                    "\"SET\" \"lock:billing-run\" \"%s\" \"IFEQ\" \"%s\" \"PX\" \"3000\"".formatted(token, token);
            await().until(() -> monitor.lines().stream().anyMatch(line -> line.endsWith(renewal)));
            TestJob.finish(run, null);

            assertThat(String.join("\n", monitor.lines()))
                    .containsSubsequence(
                            "\"GET\" \"lock:{lock:billing-run}:job\"",
                            "\"SET\" \"lock:billing-run\" \"" + token + "\" \"NX\" \"PX\" \"3000\"",
                            "outcome=running\" \"NX\"",
                            renewal,
                            "outcome=succeeded",
                            "\"DELEX\" \"lock:billing-run\" \"IFEQ\" \"" + token + "\"")
                    .doesNotContain("EVAL");
            assertThat(server.commands().aclLog()).isEmpty();
            assertThat(server.commands().keys("*")).containsExactly("lock:{lock:billing-run}:job");
        }
    }

    @Test
    void aKeySetByHandIsRespected() {
        try (RedisServer server = RedisServer.start(ServerBuild.DEFAULT);
                Cores cores = new Cores()) {
            server.commands()
                    .set("lock:billing-run", "tok", SetArgs.Builder.nx().px(30_000));
            TestJob job = cores.at(server.port()).job("billing-run", 30_000);

            assertThat(job.start(tick(1))).isEmpty();
            assertThat(server.commands().get("lock:billing-run")).isEqualTo("tok");

            server.commands().del("lock:billing-run");
            Run run = job.start(tick(1)).orElseThrow();
            assertThat(server.commands()
                            .set("lock:billing-run", "tok", SetArgs.Builder.nx().px(30_000)))
                    .isNull();
            TestJob.finish(run, null);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS_7_0", "REDIS_8_8", "VALKEY_9"})
    void aStaleHolderIsToldAndLeavesItsSuccessorsKeyAlone(ServerBuild build) {
        try (RedisServer server = RedisServer.start(build);
                Cores cores = new Cores()) {
            Lease stale = cores.at(server.port()).tryLock("billing-run", 2000).orElseThrow();
            CompletableFuture<LossReason> told = new CompletableFuture<>();
            stale.onLoss(told::complete);

            server.commands().set("lock:billing-run", "successor", SetArgs.Builder.px(60_000));

            assertThat(told).succeedsWithin(Duration.ofSeconds(5)).isEqualTo(LossReason.REVOKED);
            stale.close();
            assertThat(server.commands().get("lock:billing-run")).isEqualTo("successor");
            assertThat(server.commands().pttl("lock:billing-run")).isGreaterThan(50_000);
        }
    }

    @ParameterizedTest
    @CsvSource({"REDIS_7_0, using a script for releasing locks", "VALKEY_9, using DELIFEQ for releasing locks"})
    void aMissingCommandIsNotedOnce(ServerBuild build, String note, CapturedOutput output) {
        try (RedisServer server = RedisServer.start(build);
                Cores cores = new Cores()) {
            Core core = cores.at(server.port());
            for (int i = 0; i < 3; i++) {
                core.tryLock("a", 30_000).orElseThrow().close();
            }
            await().until(() -> output.getAll().contains(note));
            assertThat(output.getAll()).containsOnlyOnce(note).doesNotContain(Claim.TOKEN_PREFIX);
        }
    }

    @Test
    void aRefusalThatEchoesTheTokenDoesNotShowIt() {
        try (RedisServer server = RedisServer.start(ServerBuild.DEFAULT, "--rename-command", "SET", "HIDDEN");
                Cores cores = new Cores()) {
            Core core = cores.at(server.port());
            assertThatThrownBy(() -> core.tryLock("a", 30_000))
                    .isInstanceOf(LockStoreException.class)
                    .hasMessageContaining("unknown command")
                    .satisfies(e -> assertThat(Throwables.getStackTrace(e)).doesNotContain(Claim.TOKEN_PREFIX));
        }
    }
}
