package dev.singleinstance.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A rolling deploy from ShedLock, as {@code docs/guide/moving.md} describes it. */
class ShedLockMigrationTest {

    @AutoClose
    private final RedisServer server = RedisServer.start(ServerBuild.DEFAULT);

    @AutoClose
    private final Guard old = Guard.shedLock(server.port(), Duration.ZERO);

    @AutoClose
    private final Guard fresh = Guard.ours(server.port(), "lock.key-prefix=job-lock:default:");

    private final List<String> ran = new CopyOnWriteArrayList<>();
    private final Instant tick = Instant.now();

    @Test
    void anOldInstanceKeepsANewOneOut() {
        old.fire("billing", tick, () -> {
            fresh.fire("billing", tick, () -> ran.add("new"));
            assertThat(ran).isEmpty();
            ran.add("old");
        });
        assertThat(ran).startsWith("old");
    }

    @Test
    void aNewInstanceKeepsAnOldOneOut() {
        fresh.fire("billing", tick, () -> {
            old.fire("billing", tick, () -> ran.add("old"));
            ran.add("new");
        });
        assertThat(ran).containsExactly("new");
    }

    @Test
    void aNewInstanceRepeatsTheTickOfAnOldOneOnceThatHasReleased() {
        old.fire("billing", tick, () -> {
            ran.add("old");
            fresh.fire("billing", tick, () -> ran.add("new"));
        });
        await().untilAsserted(() -> assertThat(ran).containsExactly("old", "new"));
    }
}
