package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.internal.store.SilenceDetector;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One TCP connection, from its handshake to its end. Commands on it run in order, and at most once. */
final class NodeConnection {

    private static final Duration IDLE = Duration.ofSeconds(5);

    private record Keyword(String word) implements ProtocolKeyword {

        @Override
        public byte[] getBytes() {
            return word.getBytes(StandardCharsets.US_ASCII);
        }

        @Override
        public String toString() {
            return word;
        }
    }

    private final StatefulRedisConnection<String, String> connection;
    private final Duration timeout;
    private final Timekeeper time;
    private final ReplicaWait confirmations;
    private final AtomicBoolean listening = new AtomicBoolean();
    private final AtomicBoolean retired = new AtomicBoolean();
    private final SilenceDetector silence = new SilenceDetector();

    NodeConnection(StatefulRedisConnection<String, String> connection, Duration timeout, Timekeeper time) {
        this.connection = connection;
        this.timeout = timeout;
        this.time = time;
        // A third, so that an operation and its repeat can both learn of missing replicas in time.
        this.confirmations = new ReplicaWait(this, timeout.dividedBy(3));
        long connectedAt = System.nanoTime();
        time.schedule(IDLE, () -> keepAlive(connectedAt));
    }

    CompletableFuture<Reply> send(List<String> words) {
        CommandArgs<String, String> arguments = new CommandArgs<>(StringCodec.UTF8);
        // As bytes, since the codec would take a temporary buffer for each, on the I/O thread.
        words.subList(1, words.size()).forEach(word -> arguments.add(word.getBytes(StandardCharsets.UTF_8)));
        var command = new AsyncCommand<>(new Command<>(new Keyword(words.get(0)), new Reply.Output(), arguments));
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        var unused = command.whenComplete((value, failure) -> {
            if (failure == null) {
                silence.replied();
                reply.complete(value);
            } else {
                reply.completeExceptionally(failed(failure));
            }
        });
        connection.dispatch(command);
        return reply;
    }

    /**
     * Keeps other threads' commands from coming between the action's, as {@code ASKING} needs. Only the connection's own
     * thread writes without a queue, and a reply is the way onto that thread.
     */
    CompletableFuture<Reply> withoutInterleaving(Supplier<CompletableFuture<Reply>> action) {
        var ping = new AsyncCommand<>(new Command<>(new Keyword("PING"), new Reply.Output()));
        CompletableFuture<Reply> reply = ping.handle((pong, failure) -> action).thenCompose(Supplier::get);
        connection.dispatch(ping);
        return reply;
    }

    /** For a connection whose role is {@link ConnectionRole#MESSAGES}, and always with the same listener. */
    CompletableFuture<NodeConnection> subscribe(String channel, Consumer<String> listener) {
        var messages = (StatefulRedisPubSubConnection<String, String>) connection;
        if (listening.compareAndSet(false, true)) {
            messages.addListener(new RedisPubSubAdapter<>() {
                @Override
                public void message(String from, String message) {
                    listener.accept(message);
                }
            });
        }
        return messages.async().subscribe(channel).toCompletableFuture().handle((subscribed, failure) -> {
            if (failure != null) {
                throw new CompletionException(failed(failure));
            }
            return this;
        });
    }

    SilenceDetector silence() {
        return silence;
    }

    ReplicaWait confirmations() {
        return confirmations;
    }

    private void retireIfSilentSince(long nanoTime) {
        if (!silence.hasRepliedSince(nanoTime)) {
            retire();
        }
    }

    boolean isUsable() {
        return !retired.get() && connection.isOpen();
    }

    /** Sends new operations to a new connection. Operations that are under way get their time to finish on this one. */
    void retire() {
        if (retired.compareAndSet(false, true)) {
            time.schedule(timeout, () -> {
                var unused = connection.closeAsync();
            });
        }
    }

    /** A firewall that drops an idle connection tells nobody. It must not be a nightly job that finds out. */
    private void keepAlive(long lastLookAt) {
        if (!isUsable()) {
            retire();
            return;
        }
        long now = System.nanoTime();
        if (!silence.hasRepliedSince(lastLookAt)) {
            var unused = send(List.of("PING"));
            time.schedule(timeout, () -> retireIfSilentSince(now));
        }
        time.schedule(IDLE, () -> keepAlive(now));
    }

    private Throwable failed(Throwable failure) {
        if (!(failure instanceof RedisCommandExecutionException)) {
            retire();
            return failure;
        }
        silence.replied();
        String error = String.valueOf(failure.getMessage());
        if (ErrorReply.spoilsConnection(error)) {
            retire();
        }
        return new RefusedException(error);
    }
}
