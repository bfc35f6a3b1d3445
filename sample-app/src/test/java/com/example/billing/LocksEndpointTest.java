package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;

@ExtendWith(TwoInstances.Shared.class)
class LocksEndpointTest {

    @Test
    void digestReleasesItsOwnGrantAndNotTheSuccessors(TwoInstances app) throws Exception {
        LockRequest request = LockRequest.exclusive("ledger");
        try (Lease evicted = app.bean(0, LockManager.class).tryAcquire(request).orElseThrow()) {
            // Otherwise the search for this prefix in every response would prove nothing.
            assertThat(app.redis().commands().get("lock:ledger")).contains("si1:");
            Future<Lease> waiting = Threads.start(() -> app.bean(1, LockManager.class)
                    .tryAcquire(request, Duration.ofSeconds(20))
                    .orElseThrow());
            await().until(() ->
                    app.second().get("locks/ledger").body().path("waiters").asInt() == 1);

            JsonNode listing = app.second().get("locks").body();
            assertThat(listing.get("truncated").asBoolean()).isFalse();
            JsonNode holder = listing.path("locks")
                    .valueStream()
                    .filter(lock -> lock.path("name").asString().equals("ledger"))
                    .findAny()
                    .orElseThrow()
                    .at("/holders/0");
            assertThat(holder.path("instance").asString()).isEqualTo("first");
            assertThat(holder.path("mode").asString()).isEqualTo("exclusive");
            assertThat(holder.path("millisLeft").asLong()).isBetween(1L, 6000L);
            String digest = holder.path("digest").asString();

            assertThat(release(app.second(), "ledger", digest)).isEqualTo(200);
            try (Lease successor = waiting.get(10, TimeUnit.SECONDS)) {
                await().until(() -> !evicted.isHeld());
                assertThat(release(app.first(), "ledger", digest)).isEqualTo(409);
                assertThat(app.first()
                                .get("locks/ledger")
                                .body()
                                .at("/holders/0/instance")
                                .asString())
                        .isEqualTo("second");
                assertThat(successor.isHeld()).isTrue();
            }
        }
    }

    @Test
    void stuckJobIsBusyUntilItIsForceReleased(TwoInstances app) throws Exception {
        assertThat(app.first().act("stuck", "run").status()).isEqualTo(202);
        assertThat(app.second().act("stuck", "run").status()).isEqualTo(409);
        JsonNode holder = app.second().job("stuck").at("/holders/0");
        assertThat(holder.path("instance").asString()).isEqualTo("first");

        assertThat(release(app.second(), "stuck", holder.path("digest").asString()))
                .isEqualTo(200);

        await().untilAsserted(() -> assertThat(
                        app.second().job("stuck").at("/runs/0/outcome").asString())
                .isEqualTo("lost"));
    }

    @Test
    void refusesAMalformedRequest(TwoInstances app) throws Exception {
        assertThat(release(app.first(), "ledger", "no digest")).isEqualTo(400);
        assertThat(app.first().post("locks", Map.of("name", "ledger")).status()).isEqualTo(400);
        assertThat(release(app.first(), "", "0123456789abcdef")).isEqualTo(409);
    }

    private static int release(Instance instance, String name, String digest) throws Exception {
        return instance.post("locks", Map.of("name", name, "digest", digest)).status();
    }
}
