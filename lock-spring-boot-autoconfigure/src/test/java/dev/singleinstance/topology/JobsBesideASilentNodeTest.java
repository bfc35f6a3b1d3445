package dev.singleinstance.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.RedisCluster;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.Scheduled;

/** One node of a Cluster is frozen, and the jobs on the others must not notice. */
class JobsBesideASilentNodeTest {
    @AutoClose
    private final RedisCluster cluster = RedisCluster.withoutReplicas(ServerBuild.DEFAULT);

    static class TwoJobs extends Probe {
        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "${frozen}")
        void frozen() {}

        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "${healthy}")
        void healthy() {
            seen.add(context.scheduledAt().orElseThrow());
        }
    }

    @BeforeEach
    void keepTheClusterUp() {
        IntStream.range(0, 3)
                .forEach(node -> cluster.primary(node).commands().configSet("cluster-node-timeout", "60000"));
    }

    @Test
    void aFiringDoesNotHoldTheSchedulersOnlyThread() {
        String frozen = RedisCluster.nameIn(0, "frozen");
        try (TestApp app = new TestApp()
                .on(cluster.primary(1))
                .with(cluster.properties())
                .with("frozen=" + frozen, "healthy=" + RedisCluster.nameIn(1, "healthy"), "lock.shutdown-timeout=0s")) {
            cluster.primary(0).freeze();
            app.start(TwoJobs.class);
            await().until(() -> app.bean(LockStore.class).isSilent(frozen));
            // The first of these may have waited for the firing that found the silence.
            app.seen().next(app.seen().soFar().size() + 1);

            List<Object> ticks = app.seen().next(4);
            assertThat(Duration.between((Instant) ticks.get(0), (Instant) ticks.get(3)))
                    .hasSeconds(3);
            cluster.primary(0).thaw();
        }
    }

    @Test
    void aRerunDoesNotWaitForTheReadsOfOtherJobs() {
        try (Cores cores = new Cores()) {
            // With this time-out, a look that came after one at the frozen node would never be taken.
            Core core = cores.with(cluster.properties()[0], "lock.command-timeout=1h")
                    .warmedUp();
            cluster.primary(0).freeze();
            IntStream.range(0, 15).forEach(job -> core.job(RedisCluster.nameIn(0, "frozen" + job), 1000));
            String name = RedisCluster.nameIn(1, "rerun");
            core.store()
                    .writeRecord(
                            name,
                            null,
                            "v=1 rev=1 | id=1 trigger=cron tick=" + Instant.EPOCH + " outcome=running",
                            false)
                    .join();
            CompletableFuture<Firing> rerun = new CompletableFuture<>();
            core.job(new JobSettings(LockRequest.exclusive(name), true, 1, Duration.ZERO))
                    .startingLateWith(rerun::complete);

            assertThat(rerun.thenApply(Firing::tick))
                    .succeedsWithin(Duration.ofSeconds(10))
                    .isEqualTo(Optional.of(Instant.EPOCH));
        }
    }
}
