package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.RefusedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * The general path: any connection factory, through Spring Data Redis's blocking API. Each command borrows a connection on
 * a thread of ours. So it follows the factory's address and credentials, joins no caller's transaction, and holds no caller
 * past its deadline.
 */
final class FactoryTransport implements Transport {

    private final RedisConnectionFactory factory;
    private final String keyPrefix;
    private final Duration timeout;
    private final Timekeeper time;
    private final ThreadPoolMap pools;
    private final ScriptedCommands commands = new ScriptedCommands();
    private final CompletableFuture<Boolean> reached = new CompletableFuture<>();

    /** Two, since one may be stuck on a dead connection. */
    private final ExecutorService listeners =
            new ThreadPoolExecutor(0, 2, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), NodeThreadPool.threads());

    private volatile @Nullable BorrowedSubscription subscription;

    FactoryTransport(RedisConnectionFactory factory, String keyPrefix, Duration timeout, Timekeeper time) {
        this.factory = factory;
        this.keyPrefix = keyPrefix;
        this.timeout = timeout;
        this.time = time;
        this.pools = new ThreadPoolMap(factory, keyPrefix, time);
    }

    @Override
    public CompletableFuture<?> connect() {
        runInBackground(keyPrefix, redis -> redis.send("PING"));
        return reached;
    }

    @Override
    public <T> CompletableFuture<T> run(
            String key, ConnectionRole role, Function<Exchange, CompletableFuture<T>> operation) {
        Operation exchange = new Operation(key);
        CompletableFuture<T> result = operation.apply(exchange).copy();
        var unused = result.whenComplete((value, failure) -> {
            if (result.isCancelled()) {
                exchange.abandon();
            }
        });
        return result;
    }

    @Override
    public <T> CompletableFuture<List<T>> runOnEachPrimary(Function<Exchange, CompletableFuture<T>> operation) {
        return FollowingTransport.after(
                pools.findPrimaries(),
                keys -> Futures.all(
                        keys.stream()
                                .map(key -> run(key, ConnectionRole.COMMANDS, operation))
                                .toList(),
                        Function.identity()));
    }

    @Override
    public CompletableFuture<BooleanSupplier> subscribe(String channel, Consumer<String> listener, Runnable ended) {
        return Futures.catching(() -> {
            BorrowedSubscription next = new BorrowedSubscription(listener, ended, time);
            listeners.execute(() -> next.listen(factory, channel));
            subscription = next;
            // A connection that has died in silence never confirms, and must not block the next subscription.
            CompletableFuture<BooleanSupplier> answer = next.confirmed().copy();
            time.schedule(timeout, () -> {
                if (answer.completeExceptionally(new TimeoutException("the subscription was not confirmed"))) {
                    next.giveBack();
                }
            });
            return answer;
        });
    }

    @Override
    public boolean isCluster() {
        return pools.isCluster();
    }

    @Override
    public boolean isSilent(String key) {
        return pools.of(key).silence().isSilent();
    }

    @Override
    public void close() {
        pools.close();
        BorrowedSubscription last = subscription;
        if (last != null) {
            last.closeWithin(timeout);
        }
        listeners.shutdownNow();
    }

    private void runInBackground(String key, Function<Exchange, CompletableFuture<?>> operation) {
        CompletableFuture<?> result = run(
                key, ConnectionRole.COMMANDS, redis -> operation.apply(redis).thenApply(done -> true));
        time.schedule(timeout, () -> result.cancel(false));
    }

    /** A slow command may be waiting for the very connection that the subscription has taken from the pool. */
    private void makeRoomIfSlow(CompletableFuture<Reply> reply) {
        BorrowedSubscription current = subscription;
        if (current != null && current.stands()) {
            time.schedule(timeout.dividedBy(4), () -> {
                if (!reply.isDone()) {
                    current.giveBack();
                }
            });
        }
    }

    private final class Operation implements Exchange {

        private final String key;
        private final List<NodeThreadPool.Call> calls = new ArrayList<>(2);
        private boolean abandoned;
        private volatile @Nullable Function<Exchange, CompletableFuture<?>> undo;

        Operation(String key) {
            this.key = key;
        }

        @Override
        public CompletableFuture<Reply> send(List<String> words) {
            return call(connection -> commands.send(connection, key, words));
        }

        @Override
        public CompletableFuture<Reply> eval(Script script, List<String> keys, List<String> arguments) {
            return call(connection -> {
                if (pools.isCluster()
                        && keys.stream().map(Transport::slotOf).distinct().count() > 1) {
                    // Redis would answer so, but Jedis refuses first, in words of its own.
                    throw new RefusedException("CROSSSLOT The script's keys are in several slots");
                }
                return commands.eval(connection, script, keys, arguments);
            });
        }

        @Override
        public CompletableFuture<?> confirm(int replicas) {
            return failedFuture(new IllegalStateException("WAIT on a borrowed connection would confirm nothing"));
        }

        @Override
        public void ifAbandoned(Function<Exchange, CompletableFuture<?>> undo) {
            this.undo = undo;
        }

        private CompletableFuture<Reply> call(Function<RedisConnection, Reply> command) {
            NodeThreadPool.Call call;
            synchronized (this) {
                if (abandoned) {
                    return failedFuture(new CancellationException());
                }
                call = pools.of(key).submit(connection -> {
                    pools.learnFrom(connection);
                    Reply reply = command.apply(connection);
                    reached.complete(true);
                    return reply;
                });
                calls.add(call);
            }
            makeRoomIfSlow(call.reply());
            return call.reply();
        }

        /** The undo may get another connection, so it waits until the operation's own commands have ended. */
        private void abandon() {
            synchronized (this) {
                abandoned = true;
            }
            calls.forEach(NodeThreadPool.Call::abort);
            var unused = CompletableFuture.allOf(
                            calls.stream().map(NodeThreadPool.Call::reply).toArray(CompletableFuture<?>[]::new))
                    .whenComplete((ended, failure) -> {
                        Function<Exchange, CompletableFuture<?>> operations = undo;
                        if (operations != null && calls.stream().anyMatch(NodeThreadPool.Call::mayHaveBeenSent)) {
                            runInBackground(key, operations);
                        }
                    });
        }
    }
}
