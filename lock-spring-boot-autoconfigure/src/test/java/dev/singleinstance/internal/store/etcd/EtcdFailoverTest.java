package dev.singleinstance.internal.store.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.EtcdCluster;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Threads;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Three members, of which some die. */
class EtcdFailoverTest {

    private static final Duration LONG = Duration.ofSeconds(60);

    @AutoClose
    private final EtcdCluster etcd = new EtcdCluster(3);

    private final Cores cores = new Cores();

    EtcdFailoverTest() throws IOException {}

    @AfterEach
    void stopInstances() {
        cores.close();
    }

    private static Firing tick(int second) {
        return new Firing(Trigger.CRON, Instant.ofEpochSecond(second));
    }

    @Test
    void killingTheLeaderMidJobAndMidWaitLosesNoLockAndRepeatsNoTick() throws Exception {
        int leader = etcd.leader();
        Core one = cores.withoutRedis(etcd.properties(leader)).warmedUp();
        Core other = cores.withoutRedis(etcd.properties(leader)).warmedUp();
        Run run = one.job("job", 9_000).start(tick(1)).orElseThrow();
        long token = run.lease().fencingToken();
        Future<Lease> waiter = Threads.start(() ->
                other.locks().tryAcquire(LockRequest.exclusive("job"), LONG).orElseThrow());
        await().until(() -> etcd.keys(leader, "lock:locks/").size() == 2);

        etcd.process(leader).kill();

        await().during(Duration.ofSeconds(9))
                .atMost(LONG)
                .until(() -> run.lease().isHeld() && !waiter.isDone());
        TestJob.finish(run, null);
        try (Lease next = waiter.get(10, TimeUnit.SECONDS)) {
            assertThat(next.fencingToken()).isGreaterThan(token);
        }
        assertThat(other.job("job", 9_000).start(tick(1))).isEmpty();
        TestJob.finish(other.job("job", 9_000).start(tick(2)).orElseThrow(), null);
    }

    @Test
    void withoutAQuorumNothingIsGrantedAndHoldersAreToldAndAllResumesWithIt() {
        int leader = etcd.leader();
        List<Integer> followers = List.of((leader + 1) % 3, (leader + 2) % 3);
        Core core = cores.withoutRedis(etcd.properties(leader)).warmedUp();
        CompletableFuture<LossReason> told = new CompletableFuture<>();
        core.tryLock("held", 2000).orElseThrow().onLoss(told::complete);

        followers.forEach(member -> etcd.process(member).kill());

        // The leader answers keep-alives until it notices, which must not extend the lease.
        assertThat(told).succeedsWithin(Duration.ofSeconds(2)).isEqualTo(LossReason.EXPIRED);
        assertThatThrownBy(() -> core.tryLock("new", 2000)).isInstanceOf(LockStoreException.class);
        assertThat(core.job("job", 2000).start(tick(1))).isEmpty();

        followers.forEach(etcd::launch);

        await().atMost(LONG)
                .ignoreExceptions()
                .until(() -> core.tryLock("held", 2000).isPresent());
        TestJob.finish(core.job("job", 2000).start(tick(2)).orElseThrow(), null);
    }
}
