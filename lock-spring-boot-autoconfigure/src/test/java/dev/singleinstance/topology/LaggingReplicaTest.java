package dev.singleinstance.topology;

import static dev.singleinstance.topology.Instances.runs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Replication;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A failover to a replica that missed the last writes. */
class LaggingReplicaTest {

    private static final int EACH = 50;
    private static final long TTL = 15_000;

    /** Forgotten: granted again although its holder never closed it. Overlapping: and had not been told. */
    private record Count(int grants, int forgotten, int overlapping, int ticks, int doubled, int neverRun) {}

    @AutoClose
    private final RedisServer primary = RedisServer.start(ServerBuild.DEFAULT);

    @AutoClose
    private final RedisServer replica = Replication.startReplicaOf(primary, ServerBuild.DEFAULT);

    /** Without a replica of its own, the promoted server could confirm nothing. */
    @AutoClose
    @SuppressWarnings("unused") // JUnit closes it.
    private final RedisServer spare = Replication.startReplicaOf(replica, ServerBuild.DEFAULT);

    private final Instant tick = Instant.now();
    private final Map<String, Lease> leases = new ConcurrentHashMap<>();
    private final Map<String, LossReason> losses = new ConcurrentHashMap<>();
    private final Set<String> ran = ConcurrentHashMap.newKeySet();

    @Test
    void withoutMinReplicasEverythingSinceTheCutIsForgottenAndItsHoldersAreTold() throws Exception {
        try (Cores cores = new Cores()) {
            Count lagging = failOver(cores, 0);
            long grantedAgainAt = System.nanoTime();

            assertThat(lagging)
                    .extracting(Count::grants, Count::forgotten, Count::overlapping, Count::ticks, Count::doubled)
                    .containsOnly(EACH);
            await().atMost(Duration.ofMillis(TTL)).until(() -> losses.size() >= EACH);
            System.out.printf(
                    "All were told %d ms later%n",
                    Duration.ofNanos(System.nanoTime() - grantedAgainAt).toMillis());
            assertThat(losses).allSatisfy((name, reason) -> {
                assertThat(name).startsWith("lagging");
                assertThat(reason).isEqualTo(LossReason.REVOKED);
            });
        }
    }

    @Test
    void withMinReplicasNothingIsGrantedThatCouldBeForgotten() throws Exception {
        try (Cores cores = new Cores()) {
            assertThat(failOver(cores, 1)).isEqualTo(new Count(0, 0, 0, 0, 0, 0));
        }
    }

    /** Checks that what was replicated survives, and returns the count for what was not. */
    private Count failOver(Cores cores, int minReplicas) throws Exception {
        String[] properties = {Instances.listing(primary, replica), "lock.redis.min-replicas=" + minReplicas};
        Core first = cores.with(properties).warmedUp();
        Core second = cores.with(properties).warmedUp();
        takeLocksAndTicks(first, "replicated");
        Replication.awaitCaughtUp(primary);
        Replication.cut(replica);
        takeLocksAndTicks(first, "lagging");

        // Otherwise it would race the second instance to write its own runs back, and hide some of what was forgotten.
        first.jobs().refuseTicks();
        primary.kill();
        replica.commands().replicaofNoOne();
        await().ignoreException(LockStoreException.class)
                .until(() -> second.tryLock("promoted", TTL).isPresent());

        Count replicated = takeAgain(second, "replicated");
        Count lagging = takeAgain(second, "lagging");
        System.out.printf("min-replicas=%d%n  replicated: %s%n  lagging: %s%n", minReplicas, replicated, lagging);
        assertThat(replicated).isEqualTo(new Count(EACH, 0, 0, EACH, 0, 0));
        return lagging;
    }

    private void takeLocksAndTicks(Core instance, String phase) throws Exception {
        // Side by side, since each refusal takes its time.
        Threads.inParallel(2 * EACH, thread -> {
            if (thread < EACH) {
                takeLock(instance, phase + "-lock-" + thread);
            } else if (runs(instance, phase + "-job-" + (thread - EACH), tick)) {
                ran.add(phase + "-job-" + (thread - EACH));
            }
        });
    }

    private void takeLock(Core instance, String name) {
        try {
            Lease lease = instance.tryLock(name, TTL).orElseThrow();
            leases.put(name, lease);
            lease.onLoss(reason -> losses.put(name, reason));
        } catch (LockStoreException refused) {
            // It shows in the count, as a grant too few.
        }
    }

    private Count takeAgain(Core instance, String phase) {
        int grants = 0, forgotten = 0, overlapping = 0, ticks = 0, doubled = 0, neverRun = 0;
        for (int i = 0; i < EACH; i++) {
            Lease earlier = leases.get(phase + "-lock-" + i);
            boolean granted = instance.tryLock(phase + "-lock-" + i, TTL).isPresent();
            if (earlier != null) {
                grants++;
                forgotten += granted ? 1 : 0;
                overlapping += granted && earlier.isHeld() ? 1 : 0;
            }
            boolean runsNow = runs(instance, phase + "-job-" + i, tick);
            if (ran.contains(phase + "-job-" + i)) {
                ticks++;
                doubled += runsNow ? 1 : 0;
            } else {
                neverRun += runsNow ? 0 : 1;
            }
        }
        return new Count(grants, forgotten, overlapping, ticks, doubled, neverRun);
    }
}
