package dev.singleinstance.internal.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.Message;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.Subscription;
import org.springframework.data.redis.connection.SubscriptionListener;

/**
 * A subscription on one of the application's connections. It lasts a few seconds, and whoever still waits makes the next. So
 * the pool gets its connection back, and one that has died or leads to a former server is replaced.
 */
final class BorrowedSubscription implements MessageListener, SubscriptionListener {

    private static final Duration LASTS = Duration.ofSeconds(5);

    private final Consumer<String> listener;

    private final CompletableFuture<BooleanSupplier> confirmed = new CompletableFuture<>();
    private final CompletableFuture<Boolean> unwanted = new CompletableFuture<>();
    private final CompletableFuture<Boolean> unsubscribed = new CompletableFuture<>();
    private final CompletableFuture<Boolean> returned = new CompletableFuture<>();
    private volatile @Nullable Thread listening;
    private volatile @Nullable RedisConnection connection;
    private volatile boolean over;

    BorrowedSubscription(Consumer<String> listener, Runnable ended, Timekeeper time) {
        this.listener = listener;

        var unused = confirmed.runAfterBothAsync(unwanted, this::unsubscribe, time::offload);
        var unusedToo = confirmed.thenRun(() -> time.schedule(LASTS, () -> end(ended)));
    }

    CompletableFuture<BooleanSupplier> confirmed() {
        return confirmed;
    }

    /** Blocks until the connection has gone back. */
    void listen(RedisConnectionFactory factory, String channel) {
        listening = Thread.currentThread();
        try {
            listen(factory.getConnection(), channel);
        } catch (Exception e) {
            over = true;
            confirmed.completeExceptionally(ScriptedCommands.translate(e));
        } finally {
            returned.complete(true);
        }
    }

    /** Stays true after {@link #giveBack} for the rest of its time, which keeps the next from taking the connection again. */
    boolean stands() {
        return !over;
    }

    void giveBack() {
        unwanted.complete(true);
    }

    void closeWithin(Duration timeout) {
        over = true;
        giveBack();
        returned.copy()
                .completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    @Override
    public void onMessage(Message message, byte @Nullable [] pattern) {
        listener.accept(new String(message.getBody(), UTF_8));
    }

    @Override
    public void onChannelSubscribed(byte[] channel, long count) {
        confirmed.complete(this::stands);
    }

    /** Jedis is about to lend the connection out again, while our other thread may not have left its write buffer yet. */
    @Override
    public void onChannelUnsubscribed(byte[] channel, long count) {
        if (Thread.currentThread().equals(listening)) {
            unsubscribed.join();
        }
    }

    private void listen(RedisConnection borrowed, String channel) throws Exception {
        connection = borrowed;
        try {
            // Jedis stays in this call until the subscription ends. Other clients return at once.
            borrowed.subscribe(this, channel.getBytes(UTF_8));
        } catch (RuntimeException e) {
            connection = null;
            closeAfterFailure(borrowed);
            throw e;
        }
        confirmed.complete(this::stands);
        unsubscribed.join();
        borrowed.close();
    }

    /** With Jedis, {@code close()} would still send {@code UNSUBSCRIBE}, whose reply the pool's next user would read as its own. */
    private static void closeAfterFailure(RedisConnection borrowed) throws Exception {
        Object client = borrowed.getNativeConnection();
        String type = client.getClass().getName();
        if (type.equals("redis.clients.jedis.Jedis")) {
            ((AutoCloseable) client).close();
        } else if (!type.startsWith("redis.clients.jedis.")) {
            // Jedis's other types are whole clients, which have taken the connection back themselves.
            borrowed.close();
        }
    }

    private void end(Runnable ended) {
        giveBack();
        var unused = unsubscribed.thenRun(() -> {
            over = true;
            ended.run();
        });
    }

    private void unsubscribe() {
        try {
            RedisConnection borrowed = connection;
            Subscription subscription = borrowed == null ? null : borrowed.getSubscription();
            if (subscription != null) {
                subscription.close();
            }
        } finally {
            unsubscribed.complete(true);
        }
    }
}
