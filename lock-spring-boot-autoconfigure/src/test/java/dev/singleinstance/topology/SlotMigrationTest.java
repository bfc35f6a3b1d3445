package dev.singleinstance.topology;

import static dev.singleinstance.topology.Instances.runs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisCluster;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A Cluster moves the slot of a held lock and of a job's record. One build uses scripts, the other bare commands. */
class SlotMigrationTest {

    private static final String NAME = RedisCluster.nameIn(0, "moving");
    private static final String NEIGHBOUR = RedisCluster.nameIn(1, "neighbour");
    private static final int SLOT = RedisCluster.slotOfLock(NAME);

    /** The most refusals that one call and its repeat can meet. */
    private static final int ONE_CALL = 12;

    private Core holder;
    private Core rival;
    private Claim held;

    @ParameterizedTest
    @EnumSource(names = {"REDIS_7_0", "REDIS_8_8"})
    void locksAndTicksHoldAtEveryStage(ServerBuild build) throws Exception {
        try (RedisCluster cluster = RedisCluster.withoutReplicas(build);
                Cores cores = new Cores()) {
            RedisServer source = cluster.primary(0);
            RedisServer target = cluster.primary(1);
            String targetId = target.commands().clusterMyId();
            if (build == ServerBuild.REDIS_8_8) {
                // Its redirections then name a port and no host.
                source.commands().configSet("cluster-preferred-endpoint-type", "unknown-endpoint");
            }
            holder = cores.with(cluster.properties()).warmedUp();
            rival = cores.with(cluster.properties()).warmedUp();
            Instant tick = Instant.now();
            assertThat(runs(holder, NAME, tick)).isTrue();
            hold();

            target.commands().clusterSetSlotImporting(SLOT, source.commands().clusterMyId());
            source.commands().clusterSetSlotMigrating(SLOT, targetId);
            move("lock:" + NAME, source, target);
            assertAWaiterGetsTheLockAfterWaiting(target);
            tick = assertPromisesAfter(tick);

            move("lock:{lock:" + NAME + "}:job", source, target);
            tick = assertPromisesAfter(tick);
            assertRenewalsAmidOtherTraffic();
            assertThat(source.commands().info("errorstats")).contains("errorstat_ASK");

            long refused = refusals(target);
            Future<Optional<Lease>> reader =
                    Threads.start(() -> rival.locks().tryAcquire(LockRequest.shared(NAME), Duration.ofSeconds(20)));
            await().until(() -> reader.isDone() || refusals(target) > refused + ONE_CALL);
            target.commands().clusterSetSlotNode(SLOT, targetId);
            source.commands().clusterSetSlotNode(SLOT, targetId);
            holder.store().release(held).join();
            reader.get().orElseThrow().close();
            hold();
            assertPromisesAfter(tick);
            assertThat(target.commands().clusterCountKeysInSlot(SLOT)).isEqualTo(2);
        }
    }

    @Test
    void aKeyIsNotLostWhileItsRecordAndItsIndexAreApart() throws Exception {
        try (RedisCluster cluster = RedisCluster.withoutReplicas(ServerBuild.DEFAULT);
                Cores cores = new Cores()) {
            RedisServer source = cluster.primary(0);
            RedisServer target = cluster.primary(1);
            String targetId = target.commands().clusterMyId();
            String records = "lock:{lock:" + NAME + "}:keys";
            LockStore store = cores.with(cluster.properties()).warmedUp().store();
            Instant now = Instant.now();
            store.writeMember(
                            JobId.key(NAME, "a"),
                            null,
                            "text",
                            new MemberStore.Listing(Optional.of(now), false, false),
                            true)
                    .join();
            target.commands().clusterSetSlotImporting(SLOT, source.commands().clusterMyId());
            source.commands().clusterSetSlotMigrating(SLOT, targetId);
            move(records + ":due", source, target);

            assertThatThrownBy(() ->
                            store.takeDue(NAME, JobId.Kind.KEY, now, 5, now).join())
                    .hasMessageContaining("TRYAGAIN");
            assertThat(refusals(source) + refusals(target)).as("attempts").isGreaterThan(1);

            move(records, source, target);
            target.commands().clusterSetSlotNode(SLOT, targetId);
            source.commands().clusterSetSlotNode(SLOT, targetId);
            assertThat(store.takeDue(NAME, JobId.Kind.KEY, now, 5, now).join().records())
                    .containsOnlyKeys("a");
        }
    }

    /** The slot stays half moved, so that the waiter can never be queued. */
    private void assertAWaiterGetsTheLockAfterWaiting(RedisServer target) throws Exception {
        Future<Optional<Lease>> waiter =
                Threads.start(() -> rival.locks().tryAcquire(LockRequest.exclusive(NAME), Duration.ofSeconds(20)));
        await().until(() -> waiter.isDone() || refusals(target) > ONE_CALL);
        holder.store().release(held).join();
        waiter.get().orElseThrow().close();
        hold();
    }

    private static long refusals(RedisServer server) {
        Matcher count = Pattern.compile("errorstat_TRYAGAIN:count=(\\d+)")
                .matcher(server.commands().info("errorstats"));
        return count.find() ? Long.parseLong(count.group(1)) : 0;
    }

    /** Ends as it began: with the lock held, and the returned tick the newest that ran. */
    private Instant assertPromisesAfter(Instant last) {
        assertThat(holder.store().renew(held).join()).isTrue();
        assertThat(rival.tryLock(NAME, 30_000)).isEmpty();
        holder.store().release(held).join();

        Instant next = last.plusSeconds(1);
        assertThat(runs(rival, NAME, last)).isFalse();
        assertThat(runs(rival, NAME, next)).isTrue();
        assertThat(runs(holder, NAME, next)).isFalse();
        hold();
        return next;
    }

    /** ASKING counts for the next command alone, and the target's own slots share its connection. */
    private void assertRenewalsAmidOtherTraffic() throws Exception {
        Threads.inParallel(8, thread -> {
            for (int i = 0; i < 500; i++) {
                if (thread % 2 == 0) {
                    assertThat(holder.store().renew(held).join()).isTrue();
                } else {
                    assertThat(holder.store().readRecord(NEIGHBOUR).join()).isEmpty();
                }
            }
        });
    }

    private void hold() {
        held = new Claim(LockRequest.exclusive(NAME), Duration.ofSeconds(30), "test");
        assertThat(holder.store().acquire(held).join()).isTrue();
    }

    private static void move(String key, RedisServer source, RedisServer target) {
        assertThat(source.commands().migrate(RedisServer.HOST, target.port(), key, 0, 5000))
                .isEqualTo("OK");
    }
}
