package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The store's steps as Redis commands. */
public final class RedisStore implements LockStore {

    private final Keys keys;
    private final Connector connector;
    private final Node node;
    private final Conditionals conditionals = new Conditionals();

    public RedisStore(
            AbstractRedisClient application, RedisURI address, String keyPrefix, Duration timeout, Timekeeper time) {
        keys = new Keys(keyPrefix);
        connector = new Connector(application, timeout, time);
        node = new Node(connector, address);
        var unused = node.link();
    }

    @Override
    public CompletableFuture<Boolean> acquire(Claim claim) {
        String key = keys.lock(claim.name());
        String ttl = Long.toString(claim.ttl().toMillis());
        return step(
                redis -> redis.send("SET", key, claim.token(), "NX", "PX", ttl).thenApply(Reply::applied));
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return step(redis -> conditionals.extend(redis, keys.lock(claim.name()), claim.token(), claim.ttl()));
    }

    @Override
    public CompletableFuture<?> release(Claim claim) {
        return step(redis -> conditionals.delete(redis, keys.lock(claim.name()), claim.token()));
    }

    @Override
    public CompletableFuture<Optional<String>> readRecord(String job) {
        return step(redis -> redis.send("GET", keys.record(job)).thenApply(Reply::text));
    }

    @Override
    public CompletableFuture<Boolean> writeRecord(String job, @Nullable String expected, String next) {
        return step(redis -> conditionals.replace(redis, keys.record(job), expected, next));
    }

    @Override
    public void close() {
        connector.close();
    }

    private <T> CompletableFuture<T> step(Function<Exchange, CompletableFuture<T>> step) {
        return Exchange.run(node::link, step);
    }
}
