package dev.singleinstance.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisCluster;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that renew many leases at once. */
class BatchesTest {

    private static final Duration LONG = Duration.ofMinutes(5);
    private static final Duration SHORT = Duration.ofSeconds(2);

    @AutoClose
    private final RedisServer server = RedisServer.start(ServerBuild.DEFAULT);

    @AutoClose
    private final Cores cores = new Cores();

    private final Core core = cores.at(server.port()).warmedUp();
    private final LockStore store = core.store();

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void onlyLiveHoldersAreRenewedAndTheirKeysWithThem(String client) {
        LockStore through = cores.at(server.port(), "spring.data.redis.client-type=" + client)
                .warmedUp()
                .store();
        Claim first = held(LockRequest.shared("a"), LONG);
        Claim otherName = held(LockRequest.exclusive("b").withRange(1, 2), LONG);
        Claim second = held(LockRequest.shared("a"), LONG);
        Claim released = held(LockRequest.shared("a"), LONG);
        store.release(released).join();
        Claim unmarked = held(LockRequest.shared("c"), LONG);
        server.commands().del("lock:c");
        Claim waiting = waiting(LockRequest.shared("b"), SHORT);
        server.commands().pexpire("lock:a", 60_000);

        assertThat(through.renewTogether(List.of(first, otherName, released, unmarked, waiting, second))
                        .join())
                .containsExactly(true, true, false, false, false, true);
        assertThat(server.commands().pttl("lock:a")).isGreaterThan(60_000);
        assertThat(server.commands().exists("lock:c")).isZero();
    }

    @Test
    void anExpiredHolderStaysExpiredAndOneClaimIsSentToClearItAway() {
        Claim first = held(LockRequest.shared("a"), LONG);
        Claim second = held(LockRequest.shared("a"), LONG);
        Claim expired = held(LockRequest.shared("a"), LONG);
        server.commands().zadd("lock:{lock:a}:expiries", 1, expired.token());

        assertThat(store.renewTogether(List.of(first, second, expired)).join()).containsExactly(false, true, false);
    }

    @Test
    void onAClusterABatchIsForOneNodeAndDoesNotWaitForAnother() {
        try (RedisCluster cluster = RedisCluster.withoutReplicas(ServerBuild.DEFAULT);
                Cores clients = new Cores()) {
            LockStore onCluster = clients.with(cluster.properties()).warmedUp().store();
            List<Claim> claims = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                claims.add(new Claim(LockRequest.exclusive(RedisCluster.nameIn(i / 2, "n" + i)), LONG, "test"));
                onCluster.acquire(claims.get(i)).join();
            }
            await().until(() -> claims.stream()
                    .allMatch(claim -> onCluster.renewalGroup(claim).isPresent()));
            assertThat(onCluster.renewalGroup(claims.get(0)))
                    .isEqualTo(onCluster.renewalGroup(claims.get(1)))
                    .isNotEqualTo(onCluster.renewalGroup(claims.get(2)));
            cluster.primary(0).commands().del("lock:" + claims.get(1).name());

            cluster.primary(1).freeze();

            // The third is on another node, as after its slot has moved.
            assertThat(onCluster.renewTogether(claims))
                    .succeedsWithin(Duration.ofSeconds(10))
                    .isEqualTo(List.of(true, false, false));
        }
    }

    private Claim held(LockRequest request, Duration ttl) {
        Claim claim = new Claim(request, ttl, "test");
        assertThat(store.acquire(claim).join()).isTrue();
        return claim;
    }

    private Claim waiting(LockRequest request, Duration patience) {
        Claim claim = new Claim(request, LONG, "test");
        assertThat(store.queue(claim, patience, () -> {}).join()).isEqualTo(QueueResult.WAITING);
        return claim;
    }
}
