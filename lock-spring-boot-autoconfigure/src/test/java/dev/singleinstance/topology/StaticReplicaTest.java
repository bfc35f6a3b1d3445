package dev.singleinstance.topology;

import static dev.singleinstance.topology.Instances.runs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.Lease;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Replication;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.StringRedisTemplate;

class StaticReplicaTest {

    @Test
    void locksAndRecordsUseThePrimaryWhileTheApplicationReadsAStaleReplica() {
        try (RedisServer primary = RedisServer.start(ServerBuild.DEFAULT);
                RedisServer replica = Replication.startReplicaOf(primary, ServerBuild.DEFAULT);
                TestApp app = new TestApp()) {
            Replication.cut(replica);
            app.on(replica)
                    .with(Instances.listing(replica, primary), "spring.data.redis.lettuce.read-from=replica-preferred")
                    .start();
            Core instance = new Core(app.bean(LockStore.class), app.bean(LeaseManager.class), app.bean(JobEngine.class))
                    .warmedUp();

            try (Lease lease = instance.tryLock("report", 30_000).orElseThrow()) {
                assertThat(primary.commands().get("lock:" + lease.name())).isNotNull();
                assertThat(app.bean(StringRedisTemplate.class).opsForValue().get("lock:report"))
                        .isNull();
                assertThat(instance.tryLock("report", 30_000)).isEmpty();
            }
            Instant tick = Instant.now();
            assertThat(runs(instance, "report", tick)).isTrue();
            assertThat(instance.store().readRecord("report").join()).isPresent();
            assertThat(runs(instance, "report", tick)).isFalse();
            assertThat(runs(instance, "report", tick.plusSeconds(1))).isTrue();
        }
    }

    @Test
    void aLoneAddressWithAReadPreferenceMayBeAReplicas() {
        try (RedisServer primary = RedisServer.start(ServerBuild.DEFAULT);
                RedisServer replica = Replication.startReplicaOf(primary, ServerBuild.DEFAULT);
                Cores cores = new Cores()) {
            Core core = cores.at(replica.port(), "spring.data.redis.lettuce.read-from=replica-preferred")
                    .warmedUp();

            try (Lease lease = core.tryLock("stock", 30_000).orElseThrow()) {
                assertThat(primary.commands().keys("*stock*")).hasSize(1);
            }
        }
    }
}
