package dev.singleinstance.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** A fault that silently did nothing would let every test that relies on it pass. */
class RedisServerTest {

    @Test
    void restartKeepsOnlyWhatWasSaved() {
        try (RedisServer server = RedisServer.start(ServerBuild.DEFAULT)) {
            server.commands().set("saved", "1");
            server.commands().save();
            server.commands().set("unsaved", "1");

            server.restart();

            assertThat(server.commands().keys("*")).containsExactly("saved");
        }
    }

    @Test
    void frozenServerAnswersOnlyOnceThawed() {
        try (RedisServer server = RedisServer.start(ServerBuild.DEFAULT)) {
            var commands = server.commands();

            server.freeze();
            CompletableFuture<String> reply = CompletableFuture.supplyAsync(commands::ping);
            assertThatThrownBy(() -> reply.get(200, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);

            server.thaw();
            assertThat(reply).succeedsWithin(Duration.ofSeconds(30)).isEqualTo("PONG");
        }
    }

    @Test
    void monitorHasEveryCommandSoFar() {
        try (RedisServer server = RedisServer.start(ServerBuild.DEFAULT);
                RedisMonitor monitor = server.monitor()) {
            assertThat(monitor.lines()).isEmpty();

            server.commands().get("key");

            assertThat(monitor.lines()).singleElement().asString().endsWith("\"GET\" \"key\"");
        }
    }

    @Test
    void failedStartShowsTheServersOutput() {
        // Out here a missing build skips the test; inside the assertion it would fail it.
        ServerBuild.DEFAULT.binary();

        assertThatIllegalStateException()
                .isThrownBy(() -> RedisServer.start(ServerBuild.DEFAULT, "--no-such-setting", "1"))
                .withMessageContaining("no-such-setting");
    }
}
