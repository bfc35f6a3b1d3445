package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * A {@link NodeThreadPool} for each primary of a Cluster, so that a silent one ties up only its own threads. A wrong map is safe: the
 * application's client routes the commands.
 */
final class ThreadPoolMap {

    private static final long FRESH_NANOS = Duration.ofSeconds(10).toNanos();

    private final RedisConnectionFactory factory;
    private final String keyPrefix;
    private final Timekeeper time;
    private final NodeThreadPool common;
    private final Map<String, NodeThreadPool> byAddress = new ConcurrentHashMap<>();
    private volatile @Nullable NodeThreadPool[] bySlot = new NodeThreadPool[ClusterSlotHashUtil.SLOT_COUNT];
    private volatile boolean cluster;
    private volatile long learnedAt = System.nanoTime() - FRESH_NANOS;
    private CompletableFuture<List<String>> search = CompletableFuture.completedFuture(List.of());

    ThreadPoolMap(RedisConnectionFactory factory, String keyPrefix, Timekeeper time) {
        this.factory = factory;
        this.keyPrefix = keyPrefix;
        this.time = time;
        this.common = new NodeThreadPool(factory);
    }

    NodeThreadPool of(String key) {
        NodeThreadPool owner = cluster ? bySlot[Transport.slotOf(key)] : null;
        return owner == null ? common : owner;
    }

    /** False until the first connection, since only that shows what is behind a wrapped factory. */
    boolean isCluster() {
        return cluster;
    }

    /** To be called on a pool's thread, before each command. */
    void learnFrom(RedisConnection connection) {
        if (System.nanoTime() - learnedAt < FRESH_NANOS) {
            return;
        }
        try (RedisClusterConnection nodes = clusterConnection()) {
            cluster = nodes != null || connection instanceof RedisClusterConnection;
        }
        learnedAt = System.nanoTime();
        if (cluster) {
            var unused = findPrimaries();
        }
    }

    /** Renews the map, and gives a key that each primary has. */
    synchronized CompletableFuture<List<String>> findPrimaries() {
        if (search.isDone()) {
            search = CompletableFuture.supplyAsync(this::readSlots, time::offload);
        }
        return search;
    }

    void close() {
        common.close();
        byAddress.values().forEach(NodeThreadPool::close);
    }

    private List<String> readSlots() {
        try (RedisClusterConnection nodes = clusterConnection()) {
            if (nodes == null) {
                return List.of(keyPrefix);
            }
            @Nullable NodeThreadPool[] owners = new NodeThreadPool[ClusterSlotHashUtil.SLOT_COUNT];
            List<String> addresses = new ArrayList<>();
            List<String> keys = new ArrayList<>();
            for (RedisClusterNode node : nodes.clusterGetNodes()) {
                int[] slots = node.getSlotRange().getSlotsArray();
                if (node.isMaster() && slots.length > 0) {
                    NodeThreadPool pool =
                            byAddress.computeIfAbsent(node.asString(), address -> new NodeThreadPool(factory));
                    for (int slot : slots) {
                        owners[slot] = pool;
                    }
                    addresses.add(node.asString());
                    keys.add(keyPrefix + "{" + SlotTags.of(slots[0]) + "}");
                }
            }
            bySlot = owners;
            // The threads of a pool that gets no more calls end by themselves.
            byAddress.keySet().retainAll(addresses);
            return keys;
        }
    }

    private @Nullable RedisClusterConnection clusterConnection() {
        try {
            return factory.getClusterConnection();
        } catch (RuntimeException noCluster) {
            // The interface has no other way to ask, and each factory throws an exception of its own.
            return null;
        }
    }
}
