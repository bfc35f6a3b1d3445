package dev.singleinstance.internal.store.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An operation on our own connections. It follows a Cluster's redirections. */
final class DirectExchange implements Exchange {

    /** What the operation last began to wait for. There is no connection while the node is connecting. */
    private record Wait(Node node, @Nullable NodeConnection connection, long since) {}

    private final Topology topology;
    private final String key;
    private final ConnectionRole role;
    private final @Nullable NodeConnection pinned;
    private volatile int redirections = 3;
    private boolean abandoned;
    private @Nullable NodeConnection used;
    private @Nullable Wait wait;
    private @Nullable Function<Exchange, CompletableFuture<?>> undo;

    /** With a pinned connection, every command goes there and follows no redirection. */
    private DirectExchange(Topology topology, String key, ConnectionRole role, @Nullable NodeConnection pinned) {
        this.pinned = pinned;
        this.topology = topology;
        this.key = key;
        this.role = role;
    }

    static <T> CompletableFuture<T> run(
            Topology topology, String key, ConnectionRole role, Function<Exchange, CompletableFuture<T>> operation) {
        DirectExchange exchange = new DirectExchange(topology, key, role, null);
        CompletableFuture<T> result = operation.apply(exchange).copy();
        var unused = result.whenComplete((value, failure) -> {
            if (result.isCancelled()) {
                exchange.abandon();
            }
            if (failure != null) {
                topology.refresh();
            }
        });
        return result;
    }

    @Override
    public CompletableFuture<Reply> eval(Script script, List<String> keys, List<String> arguments) {
        return send(command("EVALSHA", script.digest(), keys, arguments))
                .exceptionallyCompose(failure -> ErrorReply.of(failure).startsWith("NOSCRIPT")
                        ? send(command("EVAL", script.source(), keys, arguments))
                        : failedFuture(failure));
    }

    @Override
    public CompletableFuture<Reply> send(List<String> words) {
        if (pinned != null) {
            return pinned.send(words);
        }
        Node owner = topology.nodeFor(key);
        return owner != null
                ? sendTo(owner, false, words, redirections)
                : topology.anyNode().thenCompose(any -> sendTo(any, false, words, redirections));
    }

    @Override
    public void followNoRedirections() {
        redirections = 0;
    }

    /** Only the connection that wrote can tell: on any other, {@code WAIT} confirms at once. */
    @Override
    public CompletableFuture<?> confirm(int replicas) {
        NodeConnection connection;
        synchronized (this) {
            connection = requireNonNull(used);
            waitFor(requireNonNull(wait).node(), connection);
        }
        return connection.confirmations().await(replicas);
    }

    /** The undo goes on the same connection, where it cannot overtake the operation. */
    @Override
    public synchronized void ifAbandoned(Function<Exchange, CompletableFuture<?>> undo) {
        this.undo = undo;
        if (abandoned) {
            sendUndo();
        }
    }

    private CompletableFuture<Reply> sendTo(Node node, boolean asking, List<String> words, int redirectionsLeft) {
        CompletableFuture<NodeConnection> connected = node.connection(role);
        if (asking || !connected.isDone()) {
            waitFor(node, null);
        }
        return connected
                .thenCompose(connection -> asking
                        ? connection.withoutInterleaving(() -> sendOn(node, connection, true, words))
                        : sendOn(node, connection, false, words))
                .exceptionallyCompose(failure -> {
                    String error = ErrorReply.of(failure);
                    if (redirectionsLeft == 0 || !(error.startsWith("MOVED ") || error.startsWith("ASK "))) {
                        return failedFuture(failure);
                    }
                    topology.refresh();
                    Node target = topology.nodeAt(error.substring(error.lastIndexOf(' ') + 1), node);
                    return sendTo(target, error.startsWith("ASK "), words, redirectionsLeft - 1);
                });
    }

    private synchronized CompletableFuture<Reply> sendOn(
            Node node, NodeConnection connection, boolean asking, List<String> words) {
        if (abandoned) {
            return failedFuture(new CancellationException());
        }
        used = connection;
        waitFor(node, connection);
        if (asking) {
            var unused = connection.send(List.of("ASKING"));
        }
        return connection.send(words);
    }

    private synchronized void waitFor(Node node, @Nullable NodeConnection connection) {
        wait = new Wait(node, connection, System.nanoTime());
    }

    private synchronized void abandon() {
        abandoned = true;
        sendUndo();
        Wait last = wait;
        if (last == null) {
            return;
        }
        last.node().silence().gaveUpInSilence(last.since());
        NodeConnection connection = last.connection();
        if (connection != null && connection.silence().gaveUpInSilence(last.since()) && connection.isUsable()) {
            // Whatever silenced this connection has probably silenced the node's others too.
            last.node().retireConnections();
        }
    }

    private void sendUndo() {
        NodeConnection connection = used;
        if (undo != null && connection != null) {
            var unused = undo.apply(new DirectExchange(topology, key, role, connection));
        }
    }

    private static List<String> command(String verb, String script, List<String> keys, List<String> arguments) {
        List<String> words = new ArrayList<>(List.of(verb, script, Integer.toString(keys.size())));
        words.addAll(keys);
        words.addAll(arguments);
        return words;
    }
}
