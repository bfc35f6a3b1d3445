package dev.singleinstance.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisMonitor;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TcpProxy;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** One instance, a real Redis, and a network between them that fails. */
@ExtendWith(OutputCaptureExtension.class)
class OutageTest {

    private static final Duration SOON = Duration.ofSeconds(3);

    @AutoClose
    private final RedisServer server = RedisServer.start(ServerBuild.DEFAULT);

    @AutoClose
    private final TcpProxy network = TcpProxy.to(server.port());

    private final Cores cores = new Cores();

    private final List<Instant> ran = new CopyOnWriteArrayList<>();

    /** Ahead of the server: a run that cannot write its outcome would hold up the shutdown. */
    @AfterEach
    void stopInstances() {
        cores.close();
    }

    private Core connect() {
        return cores.at(network.port(), "lock.command-timeout=600ms");
    }

    private Core connected() {
        return connect().warmedUp();
    }

    private void fire(TestJob job, Firing firing) {
        job.start(firing).ifPresent(run -> {
            ran.add(firing.tick().orElseThrow());
            TestJob.finish(run, null);
        });
    }

    private void tick(TestJob job) {
        fire(
                job.startingLateWith(again -> new Thread(() -> fire(job, again)).start()),
                new Firing(Trigger.CRON, Instant.now()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"cut", "blackhole", "freeze"})
    void startsDuringAnOutageSaysSoOnceAndResumes(String outage, CapturedOutput output) {
        switch (outage) {
            case "cut" -> network.cut();
            case "blackhole" -> network.blackhole();
            default -> server.freeze();
        }
        Core core = connect();
        TestJob job = core.job("job", 30_000);

        // The bound is generous: what it rules out is Lettuce's own 10 s to connect and 60 s to shake hands.
        assertThat(Threads.start(() -> catchThrowable(() -> core.tryLock("job", 30_000))))
                .succeedsWithin(SOON)
                .isInstanceOf(LockStoreException.class);
        tick(job);
        tick(job);
        assertThat(ran).isEmpty();

        network.heal();
        server.thaw();
        await().atMost(SOON).until(() -> {
            tick(job);
            return !ran.isEmpty();
        });
        await().until(() -> output.getAll().contains("has recovered"));
        assertThat(output.getAll())
                .containsOnlyOnce("The lock store is failing")
                .containsOnlyOnce("has recovered");
    }

    @Test
    void aConnectionThatDiedSilentlyCostsNoTick() {
        TestJob job = connected().job("job", 30_000);
        network.blackhole();
        network.heal();

        tick(job);

        await().atMost(SOON).until(() -> ran.size() == 1);
    }

    @Test
    void aReplyToAnEarlierCallDoesNotKeepADeadConnectionInUse() {
        Core core = cores.at(network.port()).warmedUp();
        var admin = server.commands();
        network.delay(Duration.ZERO, Duration.ofMillis(300));
        var unused = core.store().writeRecord("earlier", null, "text", false);
        await().pollInterval(Duration.ofMillis(5)).until(() -> admin.exists("lock:{lock:earlier}:job") == 1);
        network.delayNextRequest("lock:stuck", Duration.ofMinutes(1));
        assertThatThrownBy(() -> core.tryLock("stuck", 30_000)).isInstanceOf(LockStoreException.class);

        network.heal();

        assertThat(core.tryLock("next", 30_000)).isPresent();
    }

    @Test
    void anIdleConnectionThatDiedSilentlyIsGoneBeforeTheNextCall() {
        Core core = cores.at(network.port()).warmedUp();
        network.dropNextReplyTo("PING", false);

        await().atMost(Duration.ofSeconds(30))
                .until(() -> network.hasDropped()
                        && server.commands().clientList().lines().count() == 1);

        assertThat(core.tryLock("a", 30_000)).isPresent();
    }

    @Test
    void aLeaseOutlivesAConnectionThatDiedSilently() {
        try (Lease lease = connected().tryLock("a", 2000).orElseThrow()) {
            network.blackhole();
            network.heal();
            await().during(Duration.ofMillis(2500)).until(lease::isHeld);
        }
    }

    @ParameterizedTest
    @CsvSource({"PX, true", "PX, false", "outcome=running, true", "outcome=running, false", "outcome=succeeded, false"})
    void aLostReplyCostsNoTickAndLeavesNoLock(String request, boolean closesConnection) {
        TestJob job = connected().job("job", 30_000);
        network.dropNextReplyTo(request, closesConnection);

        tick(job);

        await().atMost(Duration.ofSeconds(5))
                .until(() -> ran.size() == 1 && server.commands().exists("lock:job") == 0);
        assertThat(network.hasDropped()).isTrue();
        assertThat(server.commands().get("lock:{lock:job}:job"))
                .containsOnlyOnce("outcome=")
                .contains("outcome=succeeded");
    }

    @Test
    void anAcquireThatArrivesAfterItsCallerGaveUpLeavesNoLock() {
        Core core = connected();

        try (RedisMonitor monitor = server.monitor()) {
            network.delayNextRequest("lock:late", Duration.ofMillis(1500));
            assertThatThrownBy(() -> core.tryLock("late", 30_000)).isInstanceOf(LockStoreException.class);

            await().until(() -> monitor.lines().stream().anyMatch(line -> line.contains("\"SET\" \"lock:late\"")));
            await().atMost(SOON).until(() -> server.commands().exists("lock:late") == 0);
        }
    }

    @Test
    void aCutOffHolderIsToldWhileRedisStillHasItsLock() {
        Lease lease = connected().tryLock("a", 3000).orElseThrow();
        CompletableFuture<Long> keysWhenTold = new CompletableFuture<>();
        var admin = server.commands();
        lease.onLoss(reason -> keysWhenTold.complete(admin.exists("lock:a")));

        network.blackhole();

        assertThat(keysWhenTold).succeedsWithin(Duration.ofSeconds(5)).isEqualTo(1L);
    }

    @Test
    void aFailedReleaseIsMadeUpWhenRedisReturns() {
        Lease lease = connected().tryLock("a", 30_000).orElseThrow();
        network.cut();
        lease.close();
        assertThat(server.commands().exists("lock:a")).isOne();

        network.heal();

        await().atMost(SOON).until(() -> server.commands().exists("lock:a") == 0);
    }
}
