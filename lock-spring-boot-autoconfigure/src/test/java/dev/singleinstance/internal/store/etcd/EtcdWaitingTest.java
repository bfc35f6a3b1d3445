package dev.singleinstance.internal.store.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.EtcdCluster;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.TcpProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What is particular to leases and watches. */
class EtcdWaitingTest {

    private static final Duration LONG = Duration.ofSeconds(60);

    @AutoClose
    private final EtcdCluster etcd = new EtcdCluster(1);

    @AutoClose
    private final Cores cores = new Cores();

    private final Core core = cores.withoutRedis(etcd.properties(0)).warmedUp();

    EtcdWaitingTest() throws IOException {}

    @BeforeEach
    void awaitTheEndOfTheWarmUp() {
        // An attempt that timed out is released in the background.
        await().until(() -> leases().isEmpty());
    }

    private List<String> leases() {
        return etcd.ctl(0, "lease", "list").lines().skip(1).toList();
    }

    @Test
    void aBrokenWatchIsOpenedAgainAfterACompaction() throws Exception {
        try (TcpProxy network = TcpProxy.to(etcd.port(0))) {
            LockStore store = cores.withoutRedis(
                            "lock.store=etcd", "lock.etcd.endpoints=" + RedisServer.HOST + ":" + network.port())
                    .store();
            Lease holder = core.tryLock("a", 30_000).orElseThrow();
            Claim claim = new Claim(LockRequest.exclusive("a"), LONG, "test");
            Semaphore woken = new Semaphore(0);
            assertThat(store.queue(claim, LONG, woken::release).join()).isEqualTo(QueueResult.WAITING);

            network.cut();
            try (Lease other = core.tryLock("b", 30_000).orElseThrow()) {
                assertThat(etcd.ctl(0, "compact", Long.toString(other.fencingToken())))
                        .contains("compacted");
            }
            network.heal();
            await().ignoreExceptions()
                    .until(() -> store.queue(claim, LONG, woken::release).join() == QueueResult.WAITING);
            assertThat(woken.availablePermits()).isZero();
            holder.close();

            assertThat(woken.tryAcquire(5, TimeUnit.SECONDS)).isTrue();
            assertThat(store.queue(claim, LONG, woken::release).join()).isEqualTo(QueueResult.GRANTED);
        }
    }

    @Test
    void aWatchFromACompactedRevisionEndsAtOnce() {
        try (Lease first = core.tryLock("a", 30_000).orElseThrow();
                Lease second = core.tryLock("b", 30_000).orElseThrow();
                SystemTimekeeper time = new SystemTimekeeper();
                EndpointRotation members = new EndpointRotation(
                        new EtcdSettings(List.of(java.net.URI.create(etcd.endpoint(0))), Optional.empty(), "", ""),
                        LONG,
                        time)) {
            etcd.ctl(0, "compact", Long.toString(second.fencingToken()));
            assertThat(OperationCalls.run(
                            members,
                            step -> new Etcd(step)
                                    .watchDeletion("any", first.fencingToken() - 1)
                                    .thenApply(ended -> true)))
                    .succeedsWithin(Duration.ofSeconds(5));
        }
    }

    @Test
    void aLeaseRevokedFromOutsideIsALoss() {
        CompletableFuture<LossReason> told = new CompletableFuture<>();
        core.tryLock("a", 3000).orElseThrow().onLoss(told::complete);
        etcd.ctl(0, "lease", "revoke", leases().get(0));
        assertThat(told).succeedsWithin(Duration.ofSeconds(5)).isEqualTo(LossReason.REVOKED);
    }

    @Test
    void aWaiterWhoseLeaseEndedLosesItsPlaceAndIsNotGranted() {
        Lease holder = core.tryLock("a", 30_000).orElseThrow();
        List<String> before = leases();
        Claim first = new Claim(LockRequest.exclusive("a"), LONG, "test");
        Claim second = new Claim(LockRequest.exclusive("a"), LONG, "test");
        core.store().queue(first, LONG, () -> {}).join();
        leases().stream().filter(id -> !before.contains(id)).forEach(id -> etcd.ctl(0, "lease", "revoke", id));
        core.store().queue(second, LONG, () -> {}).join();

        holder.close();

        assertThat(core.store().queue(first, LONG, () -> {}).join()).isEqualTo(QueueResult.WAITING);
        assertThat(core.store().queue(second, LONG, () -> {}).join()).isEqualTo(QueueResult.GRANTED);
    }

    @Test
    void aWaiterThatGaveUpLeavesNoKeyAndNoLease() throws Exception {
        try (Lease holder = core.tryLock("a", 30_000).orElseThrow()) {
            assertThat(core.locks().tryAcquire(LockRequest.exclusive(holder.name()), Duration.ofMillis(100)))
                    .isEmpty();
        }
        assertThat(etcd.keys(0, "lock:")).isEmpty();
        assertThat(leases()).isEmpty();
    }

    @Test
    void aTtlIsRoundedUp() {
        assertThat(core.tryLock("a", 4001)).isPresent();
        assertThat(etcd.ctl(0, "lease", "timetolive", leases().get(0))).contains("TTL(5s)");
    }
}
