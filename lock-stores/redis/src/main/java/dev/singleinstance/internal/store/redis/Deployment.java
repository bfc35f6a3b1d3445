package dev.singleinstance.internal.store.redis;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.util.List;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * The way to Redis of an application that uses Lettuce.
 *
 * @param addresses one server or Sentinel group, a primary and its replicas in any order, or a Cluster's seeds
 */
record Deployment(LettuceConnectionFactory factory, AbstractRedisClient client, List<RedisURI> addresses) {

    boolean isCluster() {
        return client instanceof RedisClusterClient;
    }

    /** With a read preference, Lettuce asks a lone server who its primary is. */
    boolean mayNameAReplica() {
        return !isCluster() && factory.getClientConfiguration().getReadFrom().isPresent();
    }

    /** A factory takes new settings only by making a new client, and a refresh stops the factory that it replaces. */
    boolean isCurrent() {
        try {
            return factory.isRunning() && client.equals(factory.getNativeClient());
        } catch (IllegalStateException stoppedMeanwhile) {
            return false;
        }
    }
}
