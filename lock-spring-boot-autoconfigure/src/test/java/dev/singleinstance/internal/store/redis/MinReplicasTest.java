package dev.singleinstance.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Replication;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TcpProxy;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A primary with one replica, which a test can freeze. */
class MinReplicasTest {

    @AutoClose
    private final RedisServer primary = RedisServer.start(ServerBuild.DEFAULT);

    @AutoClose
    private final RedisServer replica = Replication.startReplicaOf(primary, ServerBuild.DEFAULT);

    @AutoClose
    private final TcpProxy network = TcpProxy.to(primary.port());

    @AutoClose
    private final Cores cores = new Cores();

    private final Core core =
            cores.at(network.port(), "lock.redis.min-replicas=1").warmedUp();

    @Test
    void aGrantIsOnTheReplicaBeforeItCounts() throws Exception {
        Threads.inParallel(8, thread -> {
            for (int i = 0; i < 20; i++) {
                try (Lease lease = core.tryLock(thread + "-" + i, 30_000).orElseThrow()) {
                    assertThat(replica.commands().exists("lock:" + lease.name()))
                            .isOne();
                }
            }
        });
    }

    @Test
    void aMessageIsOnlyAHint() {
        Lease holder = core.tryLock("a", 30_000).orElseThrow();
        RecordingWaker waiter = new RecordingWaker();
        Duration minute = Duration.ofMinutes(1);
        core.store()
                .queue(new Claim(LockRequest.exclusive("a"), minute, "test"), minute, waiter)
                .join();
        // Subscribing wakes everybody once.
        await().until(() -> waiter.calls().size() == 1);

        holder.close();

        await().until(() -> waiter.calls().size() == 2);
        assertThat(waiter.calls()).containsOnly("wake");
    }

    @Test
    void anUnconfirmedGrantIsUndone() {
        replica.freeze();
        assertThatThrownBy(() -> core.tryLock("a", 30_000))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("min-replicas");
        await().until(() -> primary.commands().exists("lock:a") == 0);
    }

    @Test
    void aNewConnectionCannotConfirmTheOldOnesWrite() {
        replica.freeze();
        network.dropNextReplyTo("PX", true);
        assertThatThrownBy(() -> core.tryLock("a", 30_000)).isInstanceOf(LockStoreException.class);
    }

    @Test
    void anUnconfirmedTickIsUndone() {
        assertThat(core.store().writeRecord("old", null, "before", true).join()).isTrue();
        replica.freeze();

        assertThat(core.store().writeRecord("old", "before", "after", true)).failsWithin(Duration.ofSeconds(5));
        assertThat(core.store().writeRecord("new", null, "first", true)).failsWithin(Duration.ofSeconds(5));

        assertThat(core.store().readRecord("old").join()).contains("before");
        assertThat(core.store().readRecord("new").join()).isEmpty();
    }

    @Test
    void anUnconfirmedRunOfAKeyIsUndoneAndStaysDue() {
        LockStore store = core.store();
        Instant now = Instant.now();
        JobId old = JobId.key("job", "old");
        JobId fresh = JobId.key("job", "new");
        var running = new MemberStore.Listing(Optional.empty(), false, true);
        store.writeMember(old, null, "before", new MemberStore.Listing(Optional.of(now), true, false), true)
                .join();
        replica.freeze();

        assertThat(store.writeMember(old, "before", "after", running, true)).failsWithin(Duration.ofSeconds(5));
        assertThat(store.writeMember(fresh, null, "first", running, true)).failsWithin(Duration.ofSeconds(5));

        assertThat(store.takeDue("job", JobId.Kind.KEY, now, 5, now).join().records())
                .isEqualTo(Map.of("old", "before"));
        assertThat(store.readRecord(fresh.name()).join()).isEmpty();
        assertThat(store.listKeys("job", false, "", 5).join()).containsExactly("old");
        assertThat(store.listKeys("job", true, "", 5).join()).isEmpty();
    }

    @Test
    void aLeaseOutlivesALostReplyToWait() {
        Lease lease = core.tryLock("a", 2000).orElseThrow();
        network.dropNextReplyTo("WAIT", false);
        await().during(Duration.ofMillis(2200)).until(lease::isHeld);
        assertThat(network.hasDropped()).isTrue();
    }

    @Test
    void onlyAConfirmedRenewalExtendsALease() {
        Lease lease = core.tryLock("a", 2000).orElseThrow();
        replica.freeze();
        await().atMost(Duration.ofSeconds(3)).until(() -> !lease.isHeld());
    }
}
