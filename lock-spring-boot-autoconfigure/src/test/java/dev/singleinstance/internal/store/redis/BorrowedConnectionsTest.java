package dev.singleinstance.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisCluster;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.RedissonFactory;
import dev.singleinstance.testing.Replication;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TcpProxy;
import dev.singleinstance.testing.Threads;
import dev.singleinstance.testing.WrappedFactory;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** The general path, where the application's client and its habits are in the way. */
class BorrowedConnectionsTest {

    private static final Duration SOON = Duration.ofSeconds(10);
    private static final String POOL_OF_ONE = "spring.data.redis.jedis.pool.max-active=1";
    private static final String HASTY = "lock.command-timeout=500ms";

    @AutoClose
    private final RedisServer server = RedisServer.start(ServerBuild.DEFAULT);

    @AutoClose
    private final Cores cores = new Cores();

    @AutoClose
    private final Cores wrapped = new Cores(WrappedFactory.class);

    @Test
    void anExhaustedPoolFailsCallsInTimeAndSendsNothingLate() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Core core = cores.at(server.port(), Cores.JEDIS, POOL_OF_ONE, HASTY).warmedUp();
        CompletableFuture<LossReason> told = new CompletableFuture<>();
        core.tryLock("held", 1000).orElseThrow().onLoss(told::complete);

        try (RedisConnection only = cores.bean(RedisConnectionFactory.class).getConnection()) {
            only.multi();
            CompletableFuture<Boolean> write = core.store().writeRecord("job", null, "late", true);
            Threads.inParallel(
                    40,
                    thread -> assertThatThrownBy(() -> core.tryLock("name-" + thread, 30_000))
                            .hasMessageContaining("no answer within 500 ms"));
            write.cancel(false);

            assertThat(told).succeedsWithin(SOON).isEqualTo(LossReason.EXPIRED);
            assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread ->
                            !before.contains(thread) && thread.getName().equals("lock-redis"))
                    .hasSizeBetween(1, NodeThreadPool.THREADS);
            only.discard();
        }

        core.warmedUp();
        assertThat(core.store().readRecord("job").join()).isEmpty();
        assertThat(server.commands().keys("lock:name-*")).isEmpty();
    }

    @Test
    void aWaiterDoesNotKeepThePoolsOnlyConnectionFromItsOwnCommands() throws Exception {
        Core core = cores.at(server.port(), Cores.JEDIS, POOL_OF_ONE).warmedUp();
        assertThat(core.store().acquire(claim("name", 1000)).join()).isTrue();

        assertThat(core.locks().tryAcquire(LockRequest.exclusive("name"), SOON)).isPresent();
    }

    @Test
    void aGrantThatAFrozenServerMakesLateIsTakenBack() {
        Core core = wrapped.at(server.port(), HASTY).warmedUp();
        server.commands().configResetstat();
        server.freeze();
        try {
            CompletableFuture<Boolean> grant = core.store().acquire(claim("name", 60_000));
            assertThatThrownBy(() -> core.tryLock("other", 30_000)).hasMessageContaining("no answer within 500 ms");
            grant.cancel(false);
            assertThat(core.store().isSilent("job")).isTrue();
        } finally {
            server.thaw();
        }

        await().until(() -> server.commands().info("commandstats").contains("cmdstat_set:calls=2"));
        await().until(() -> server.commands().keys("lock:*").isEmpty());
    }

    @Test
    void anAcquireThatTheClientSendsTwiceIsStillGranted() {
        try (TcpProxy proxy = TcpProxy.to(server.port())) {
            Core core = wrapped.at(proxy.port()).warmedUp();
            proxy.dropNextReplyTo("lock:twice", true);

            assertThat(core.tryLock("twice", 30_000)).isPresent();
            assertThat(proxy.hasDropped()).isTrue();
        }
    }

    @Test
    void readsGoToThePrimaryWhileTheApplicationReadsAStaleReplica() {
        try (RedisServer replica = Replication.startReplicaOf(server, ServerBuild.DEFAULT)) {
            Replication.cut(replica);
            Core core = wrapped.with(
                            "spring.data.redis.masterreplica.nodes=%1$s:%2$d,%1$s:%3$d"
                                    .formatted(RedisServer.HOST, replica.port(), server.port()),
                            "spring.data.redis.lettuce.read-from=replica-preferred")
                    .warmedUp();

            core.store().writeRecord("job", null, "fresh", true).join();

            assertThat(wrapped.bean(StringRedisTemplate.class).opsForValue().get("lock:{lock:job}:job"))
                    .isNull();
            assertThat(core.store().readRecord("job").join()).contains("fresh");
        }
    }

    @Test
    void aLockIsTakenAtOnceInsideTheCallersRedisTransaction() {
        Core core = cores.at(server.port(), Cores.JEDIS).warmedUp();
        StringRedisTemplate template = cores.bean(StringRedisTemplate.class);
        template.setEnableTransactionSupport(true);

        new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")))
                .executeWithoutResult(transaction -> {
                    template.opsForValue().set("queued", "yes");
                    assertThat(core.tryLock("name", 30_000)).isPresent();
                    assertThat(server.commands().keys("*")).containsExactly("lock:name");
                });
    }

    @Test
    void jedisNeedsNoScriptsForAPlainLock() {
        server.commands().configResetstat();
        deny("-@scripting");
        Core core = cores.at(server.port(), Cores.JEDIS).warmedUp();

        try (Lease lease = core.tryLock("name", 30_000).orElseThrow()) {
            assertThat(core.tryLock(lease.name(), 30_000)).isEmpty();
        }

        assertThat(server.commands().keys("*")).isEmpty();
        assertThat(server.commands().info("commandstats")).contains("cmdstat_delex");
    }

    @Test
    void aDeniedSubscriptionLeavesTheApplicationsRepliesInStep() throws Exception {
        deny("-subscribe");
        Core core = cores.at(server.port(), Cores.JEDIS, POOL_OF_ONE).warmedUp();
        assertThat(core.store().acquire(claim("name", 1000)).join()).isTrue();

        assertThat(core.locks().tryAcquire(LockRequest.exclusive("name"), SOON)).isPresent();

        assertThat(server.commands().info("commandstats"))
                .contains("cmdstat_subscribe")
                .doesNotContain("unsubscribe");
        assertThat(cores.bean(StringRedisTemplate.class).opsForValue().increment("count"))
                .isOne();
    }

    @Test
    void aSubscriptionIsRenewedWhileSomeoneWaitsAndEndsWithTheStore() {
        Core core = cores.at(server.port(), Cores.JEDIS).warmedUp();
        assertThat(core.store().acquire(claim("name", 60_000)).join()).isTrue();
        core.store()
                .queue(claim("name", 60_000), Duration.ofMinutes(1), () -> {})
                .join();

        await().until(() -> server.commands().info("commandstats").contains("cmdstat_subscribe:calls=2"));
        core.store().disconnect();

        assertThat(server.commands().pubsubChannels()).isEmpty();
    }

    @Test
    void redissonsErrorsShowNoArguments() {
        try (Cores redisson = new Cores(RedissonFactory.class)) {
            Core core = redisson.at(server.port()).warmedUp();
            deny("-@scripting");

            assertThatThrownBy(() -> core.tryLock("name", 30_000))
                    .isInstanceOf(LockStoreException.class)
                    .hasMessageEndingWith("no permissions to run the 'evalsha' command")
                    .hasRootCauseInstanceOf(RefusedException.class);
        }
    }

    @Test
    void everyClientSharesAClustersLocksAndTokensAndASilentNodeHoldsUpOnlyItsOwn() {
        try (RedisCluster cluster = RedisCluster.withoutReplicas(ServerBuild.DEFAULT);
                Cores redisson = new Cores(RedissonFactory.class)) {
            String nodes = cluster.properties()[0];
            // Jedis cannot be interrupted in a read, so its threads stay stuck for as long as it is told to wait.
            Core jedis = cores.with(nodes, Cores.JEDIS, "spring.data.redis.timeout=1m");
            List<Core> clients = Stream.of(cores.with(nodes), jedis, wrapped.with(nodes), redisson.with(nodes))
                    .map(Core::warmedUp)
                    .toList();
            List<String> names = IntStream.range(0, 3)
                    .mapToObj(shard -> RedisCluster.nameIn(shard, "name"))
                    .toList();
            for (Core client : clients) {
                List<Lease> leases = names.stream()
                        .map(name -> client.tryLock(name, 30_000).orElseThrow())
                        .toList();
                assertThat(leases).allMatch(lease -> lease.fencingToken() > 0);
                assertThat(client.store().lockNames(10).join().names()).containsExactlyInAnyOrderElementsOf(names);
                assertThat(clients)
                        .allMatch(other -> other.tryLock(names.get(0), 30_000).isEmpty());
                leases.forEach(Lease::close);
            }
            assertThat(cluster.primary(0).commands().keys("*:fence")).hasSize(1);

            cluster.primary(0).freeze();
            try {
                IntStream.range(0, 3 * NodeThreadPool.THREADS).forEach(call -> {
                    var unused = jedis.store().isBusy(names.get(0));
                });
                assertThat(jedis.tryLock(names.get(1), 30_000)).isPresent();
            } finally {
                cluster.primary(0).thaw();
            }
        }
    }

    @Test
    void lettuceNeedNotBeOnTheClassPath(@TempDir Path dir) {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.matches(".*(lettuce|netty|reactor|redisson)[^/\\\\]*\\.jar"))
                .collect(Collectors.joining(File.pathSeparator));
        ChildProcess jvm = ChildProcess.start(
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx512m",
                        "-cp",
                        classPath,
                        WithoutLettuce.class.getName(),
                        Integer.toString(server.port())),
                dir.resolve("out.log"));
        try {
            jvm.awaitOutput("Lettuce false, waited true, names [name]");
        } finally {
            jvm.kill();
        }
    }

    static final class WithoutLettuce {
        public static void main(String[] args) throws Exception {
            try (Cores cores = new Cores()) {
                Core core = cores.at(Integer.parseInt(args[0])).warmedUp();
                core.store()
                        .acquire(new Claim(LockRequest.exclusive("name"), Duration.ofSeconds(1), "dead"))
                        .join();
                Optional<Lease> lease = core.locks().tryAcquire(LockRequest.exclusive("name"), Duration.ofSeconds(10));
                System.out.printf(
                        "Lettuce %s, waited %s, names %s%n",
                        ClassLoader.getSystemResource("io/lettuce/core/RedisClient.class") != null,
                        lease.orElseThrow().fencingToken() > 0,
                        core.store().lockNames(10).join().names());
            }
        }
    }

    private void deny(String rule) {
        server.commands()
                .dispatch(
                        CommandType.ACL,
                        new StatusOutput<>(StringCodec.UTF8),
                        new CommandArgs<>(StringCodec.UTF8)
                                .add("SETUSER")
                                .add("default")
                                .add(rule));
    }

    private static Claim claim(String name, long ttlMillis) {
        return new Claim(LockRequest.exclusive(name), Duration.ofMillis(ttlMillis), "test");
    }
}
