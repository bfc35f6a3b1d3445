package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.store.SilenceDetector;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One primary. It connects on demand, one attempt at a time. */
final class Node {

    private final Function<ConnectionRole, CompletableFuture<NodeConnection>> connect;
    private final Duration timeout;
    private final SilenceDetector silence = new SilenceDetector();
    private final Map<ConnectionRole, CompletableFuture<NodeConnection>> connections =
            new EnumMap<>(ConnectionRole.class);

    Node(Function<ConnectionRole, CompletableFuture<NodeConnection>> connect, Duration timeout) {
        this.connect = connect;
        this.timeout = timeout;
    }

    SilenceDetector silence() {
        return silence;
    }

    synchronized CompletableFuture<NodeConnection> connection(ConnectionRole role) {
        CompletableFuture<NodeConnection> current = connections.get(role);
        if (current == null || isSpent(current)) {
            current = open(role);
            connections.put(role, current);
        }
        return current;
    }

    synchronized void retireLinks() {
        connections.values().forEach(connection -> {
            var unused = connection.thenAccept(NodeConnection::retire);
        });
    }

    private CompletableFuture<NodeConnection> open(ConnectionRole role) {
        long startedAt = System.nanoTime();
        return connect.apply(role).whenComplete((connection, failure) -> {
            if (failure == null) {
                connection.silence().reportRepliesTo(silence);
                if (silence.isSilent()) {
                    // The call that asked for this connection may have been given up, and only a reply ends a silence.
                    var unused = connection.send(List.of("PING"));
                }
            } else if (System.nanoTime() - startedAt > timeout.toNanos() / 2) {
                // It timed out. A refusal comes at once, and so keeps nobody waiting.
                silence.gaveUpInSilence(startedAt);
            }
        });
    }

    private static boolean isSpent(CompletableFuture<NodeConnection> attempt) {
        return attempt.isDone()
                && (attempt.isCompletedExceptionally() || !attempt.join().isUsable());
    }
}
