package dev.singleinstance.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.EtcdCluster;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The command that an operator is offered for a job that is gone, run in a real shell. */
@Tag("slow")
class DeleteCommandTest {

    private static final String JOB = "it's {old}/%";

    @AutoClose
    private final Cores cores = new Cores();

    @Test
    void onRedisItLeavesNothingOfTheJob() throws Exception {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT)) {
            LockStore store = cores.at(redis.port()).warmedUp().store();
            fill(store, JOB + "er");
            List<String> others = redis.commands().keys("*old*");
            fill(store, JOB);

            run("redis-cli", ServerBuild.DEFAULT.binary(), "-h " + RedisServer.HOST + " -p " + redis.port(), store);

            assertThat(redis.commands().keys("*old*")).containsExactlyInAnyOrderElementsOf(others);
        }
    }

    @Test
    void onEtcdItLeavesNothingOfTheJob() throws Exception {
        try (EtcdCluster etcd = new EtcdCluster(1)) {
            LockStore store = cores.withoutRedis(etcd.properties(0)).warmedUp().store();
            fill(store, JOB + "er");
            List<String> others = etcd.keys(0, "lock:").stream()
                    .filter(key -> key.contains("old"))
                    .toList();
            fill(store, JOB);

            run("etcdctl", etcd.binary(), "--endpoints " + etcd.endpoint(0), store);

            assertThat(etcd.keys(0, "lock:"))
                    .filteredOn(key -> key.contains("old"))
                    .isEqualTo(others);
        }
    }

    private static void fill(LockStore store, String job) {
        store.writeRecord(job, null, "text", false).join();
        store.appendHistory(job, "entry", 5).join();
        for (JobId member : List.of(JobId.key(job, "a {b} 100%"), JobId.shard(job, 3))) {
            store.writeMember(member, null, "text", new Listing(Optional.of(Instant.EPOCH), true, true), false)
                    .join();
            store.appendHistory(member.name(), "entry", 5).join();
        }
    }

    private static void run(String client, Path server, String address, LockStore store) throws Exception {
        String command = store.commandToDelete(JOB)
                .orElseThrow()
                .replace(client + " ", "'" + server.resolveSibling(client) + "' " + address + " ");
        Process shell = new ProcessBuilder("sh", "-c", command)
                .redirectErrorStream(true)
                .start();
        String output = new String(shell.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(shell.waitFor()).as(output).isZero();
    }
}
