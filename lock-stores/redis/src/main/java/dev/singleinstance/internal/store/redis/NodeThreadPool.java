package dev.singleinstance.internal.store.redis;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.internal.store.SilenceDetector;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The few threads that make the blocking calls to one primary. Further calls queue, until their callers give up. */
final class NodeThreadPool {

    static final int THREADS = 8;

    private final RedisConnectionFactory factory;
    private final SilenceDetector silence = new SilenceDetector();
    private final ThreadPoolExecutor threads =
            new ThreadPoolExecutor(THREADS, THREADS, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads());

    NodeThreadPool(RedisConnectionFactory factory) {
        this.factory = factory;
        threads.allowCoreThreadTimeOut(true);
    }

    /** They inherit no thread-local value, by which a routing factory could send one lock to two servers. */
    static ThreadFactory threads() {
        return task -> {
            Thread thread = new Thread(null, task, "lock-redis", 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(NodeThreadPool.class.getClassLoader());
            return thread;
        };
    }

    Call submit(Function<RedisConnection, Reply> command) {
        Call call = new Call(command);
        threads.execute(call);
        return call;
    }

    SilenceDetector silence() {
        return silence;
    }

    void close() {
        threads.shutdownNow();
    }

    /** One command, on a connection that is borrowed for it. */
    final class Call implements Runnable {

        private final long since = System.nanoTime();
        private final CompletableFuture<Reply> reply = new CompletableFuture<>();
        private final FutureTask<Reply> command;
        private volatile boolean started;
        private @Nullable RedisConnection connection;

        private Call(Function<RedisConnection, Reply> command) {
            this.command = new FutureTask<>(() -> {
                started = true;
                return command.apply(requireNonNull(connection));
            });
        }

        /** Completes when the call has really ended, even after {@link #abort}. */
        CompletableFuture<Reply> reply() {
            return reply;
        }

        boolean mayHaveBeenSent() {
            return started;
        }

        /**
         * Interrupts the command, which may still be waiting for the pool and must not be sent late. It never interrupts
         * {@code getConnection()}, where Lettuce would leave a half-made connection behind.
         */
        void abort() {
            if (command.cancel(true)) {
                silence.gaveUpInSilence(since);
                if (threads.remove(this)) {
                    reply.cancel(false);
                }
            }
        }

        @Override
        public void run() {
            try {
                Reply value = execute();
                silence.replied();
                reply.complete(value);
            } catch (InterruptedException | ExecutionException | RuntimeException | LinkageError e) {
                RuntimeException failure = ScriptedCommands.translate(e);
                if (failure instanceof RefusedException) {
                    silence.replied();
                }
                reply.completeExceptionally(failure);
            }
        }

        private Reply execute() throws InterruptedException, ExecutionException {
            try (RedisConnection borrowed = factory.getConnection()) {
                connection = borrowed;
                command.run();
                // An interrupt was meant for the command, and must not keep the connection from going back.
                var unused = Thread.interrupted();
                return command.get();
            }
        }
    }
}
