package dev.singleinstance.internal.store.redis;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.util.List;

/**
 * The application's way to Redis.
 *
 * @param addresses one server or Sentinel group, a primary and its replicas in any order, or a Cluster's seeds
 */
public record Deployment(AbstractRedisClient client, List<RedisURI> addresses) {

    boolean isCluster() {
        return client instanceof RedisClusterClient;
    }
}
