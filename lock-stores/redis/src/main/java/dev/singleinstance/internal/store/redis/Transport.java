package dev.singleinstance.internal.store.redis;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * Carries the store's commands to Redis. It has two sides: {@link LettuceTransport} opens connections of its own, and
 * {@link FactoryTransport} borrows the application's. Only {@link #close} blocks.
 */
interface Transport extends AutoCloseable {

    static int slotOf(String key) {
        return ClusterSlotHashUtil.calculateSlot(key.getBytes(StandardCharsets.UTF_8));
    }

    /** Starts to connect. Completes when Redis is first reached, by this attempt or by a later operation. */
    CompletableFuture<?> connect();

    /** Runs an operation on the primary that has the key. Cancelling the result abandons the operation. */
    <T> CompletableFuture<T> run(String key, ConnectionRole role, Function<Exchange, CompletableFuture<T>> operation);

    <T> CompletableFuture<List<T>> runOnEachPrimary(Function<Exchange, CompletableFuture<T>> operation);

    /**
     * Completes, once Redis has confirmed, with a test of whether the subscription still stands. If the transport itself
     * ends the subscription, it calls {@code ended}.
     */
    CompletableFuture<BooleanSupplier> subscribe(String channel, Consumer<String> listener, Runnable ended);

    boolean isCluster();

    /** A number, not below zero, for the primary that has the key. Empty unless an operation can send it many commands at once. */
    default OptionalInt nodeOf(String key) {
        return OptionalInt.empty();
    }

    /** Whether the primary that has the key has stopped answering. */
    boolean isSilent(String key);

    /** False once the application's factory may have found another server or other credentials, or the transport is broken. */
    default boolean isCurrent() {
        return true;
    }

    @Override
    void close();
}
