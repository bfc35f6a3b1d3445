package dev.singleinstance.topology;

import static dev.singleinstance.topology.Instances.runs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisCluster;
import dev.singleinstance.testing.RedisSentinel;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Replication;
import dev.singleinstance.testing.ServerBuild;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The primary is killed while its replica is up to date, and the servers promote the replica by themselves. */
class FailoverTest {

    private static final String JOB = RedisCluster.nameIn(0, "job");
    private static final String LONG = RedisCluster.nameIn(0, "long");
    private static final String SHORT = RedisCluster.nameIn(0, "short");
    private static final long LONG_TTL = 15_000;

    private final List<Instant> started = new ArrayList<>();

    @Test
    void underSentinel() throws IOException {
        try (RedisSentinel servers = new RedisSentinel()) {
            failOver(servers.primary(), servers.replica(), servers.properties());
        }
    }

    @Test
    void inACluster() {
        try (RedisCluster servers = RedisCluster.withReplicas(ServerBuild.DEFAULT)) {
            failOver(servers.primary(0), servers.replica(0), servers.properties());
        }
    }

    private void failOver(RedisServer primary, RedisServer replica, String[] properties) {
        try (Cores cores = new Cores()) {
            Core holder = cores.with(properties).warmedUp();
            Core rival = cores.with(properties).warmedUp();
            Lease outlasting = holder.tryLock(LONG, LONG_TTL).orElseThrow();
            Lease expiring = holder.tryLock(SHORT, 1000).orElseThrow();
            CompletableFuture<LossReason> told = new CompletableFuture<>();
            expiring.onLoss(told::complete);
            assertThat(tick(holder, rival)).isTrue();
            Replication.awaitCaughtUp(primary);

            primary.kill();
            long killedAt = System.nanoTime();

            await().atMost(Duration.ofSeconds(20)).until(() -> tick(rival, holder));
            long resumedAt = System.nanoTime();
            assertThat(replica.commands().info("replication")).contains("role:master");
            await().until(() -> tick(holder, rival));
            assertThat(started).doesNotHaveDuplicates().isSorted();

            await().ignoreException(LockStoreException.class)
                    .until(() -> rival.tryLock(SHORT, 1000).isPresent());
            assertThat(told).isCompletedWithValue(LossReason.EXPIRED);

            await("a renewal on the new primary")
                    .until(() -> replica.commands().pttl("lock:" + LONG) > LONG_TTL - millisSince(killedAt) + 500);
            assertThat(outlasting.isHeld()).isTrue();
            assertThat(rival.tryLock(LONG, LONG_TTL)).isEmpty();
            outlasting.close();
            assertThat(rival.tryLock(LONG, LONG_TTL)).isPresent();
            System.out.printf(
                    "Ticks resumed %d ms after the kill%n",
                    Duration.ofNanos(resumedAt - killedAt).toMillis());
        }
    }

    /** Fires the last tick that ran once more, as a late instance would, then a new one. True if the leader ran it. */
    private boolean tick(Core leader, Core follower) {
        if (!started.isEmpty()) {
            fire(leader, started.get(started.size() - 1));
        }
        Instant tick = Instant.now();
        boolean ran = fire(leader, tick);
        fire(follower, tick);
        return ran;
    }

    private boolean fire(Core instance, Instant tick) {
        return runs(instance, JOB, tick) && started.add(tick);
    }

    private static long millisSince(long nanoTime) {
        return Duration.ofNanos(System.nanoTime() - nanoTime).toMillis();
    }
}
