package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

/** Has a server of its own, because an outage would cost other tests their leases. */
class OutageTest {

    @Test
    void silentStoreIsA503WithinTheTimeOut() throws Exception {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                Instance app = Instance.start(redis, "alone", "--lock.command-timeout=1s")) {
            await().untilAsserted(() -> assertThat(app.get("health")
                            .body()
                            .at("/components/lockStore/status")
                            .asString(""))
                    .isEqualTo("UP"));
            List<Callable<Instance.Reply>> calls = List.of(
                    () -> app.get("singleinstance"),
                    () -> app.get("singleinstance/quick"),
                    () -> app.act("quick", "pause"),
                    () -> app.act("stuck", "run"),
                    () -> app.get("locks"),
                    () -> app.get("locks/quick"),
                    () -> app.post("locks", Map.of("name", "quick", "digest", "0123456789abcdef")));

            redis.freeze();
            try {
                long start = System.nanoTime();
                var health = Threads.start(() -> app.get("health/lockStore"));
                List<Instance.Reply> replies = Requests.results(
                        Requests.startTogether(calls.size(), n -> calls.get(n).call()));

                assertThat(replies).allSatisfy(reply -> {
                    assertThat(reply.status()).isEqualTo(503);
                    assertThat(reply.body().path("error").asString()).startsWith("The lock store cannot be asked");
                });
                assertThat(health.get().status()).isEqualTo(503);
                assertThat(health.get().body().path("status").asString()).isEqualTo("DOWN");
                assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofMillis(2900));
            } finally {
                redis.thaw();
            }

            await().until(() -> app.get("health/lockStore").status() == 200);
            assertThat(app.get("singleinstance").status()).isEqualTo(200);
        }
    }
}
