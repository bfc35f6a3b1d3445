package dev.singleinstance.internal.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.annotation.Scheduled;

/** A rerun or a missed tick, found in the record by a real context. */
class LateStartTest {

    static class Recovered extends Probe {
        @Scheduled(cron = "0 0 0 * * *", zone = "UTC")
        @SingleInstance(name = "daily", ttl = "1s", reruns = 1, catchUpWithin = "${within:}")
        void run() {
            visit();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("slow")
    void aStartingInstanceRecoversThroughSpringsScheduler(boolean catchesUp) {
        Instant today = Instant.now().minusSeconds(2).truncatedTo(ChronoUnit.DAYS);
        Instant earlier = today.minus(Duration.ofDays(3));
        try (RedisServer server = RedisServer.start(ServerBuild.DEFAULT)) {
            server.commands()
                    .set(
                            "lock:{lock:daily}:job",
                            ("v=1 rev=1 schedule=cron%200%200%200%20*%20*%20*%20UTC since=@ cron=@"
                                            + " | id=1 trigger=cron tick=@ by=dead start=@ outcome=running")
                                    .replace("@", earlier.toString()));
            try (TestApp app = new TestApp()
                    .on(server)
                    .with("within=" + (catchesUp ? "2d" : ""))
                    .start(Recovered.class)) {
                Probe.Visit visit = app.seen().next(Probe.Visit.class);
                assertThat(visit.tick()).contains(catchesUp ? today : earlier);
                assertThat(visit.thread()).startsWith("scheduling-");
            }
        }
    }
}
