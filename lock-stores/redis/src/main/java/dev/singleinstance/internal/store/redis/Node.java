package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.store.SilenceDetector;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One primary. It connects on demand, one attempt at a time. */
final class Node {

    private record Attempt(long startedAt, CompletableFuture<NodeConnection> connection) {
        void retire() {
            var unused = connection.thenAccept(NodeConnection::retire);
        }
    }

    private final Function<ConnectionRole, CompletableFuture<NodeConnection>> connect;
    private final Duration timeout;
    private final SilenceDetector silence = new SilenceDetector();
    private final Map<ConnectionRole, Attempt> attempts = new EnumMap<>(ConnectionRole.class);

    Node(Function<ConnectionRole, CompletableFuture<NodeConnection>> connect, Duration timeout) {
        this.connect = connect;
        this.timeout = timeout;
    }

    SilenceDetector silence() {
        return silence;
    }

    synchronized CompletableFuture<NodeConnection> connection(ConnectionRole role) {
        Attempt last = attempts.get(role);
        if (last != null && !isSpent(last)) {
            return last.connection();
        }
        Optional.ofNullable(last).ifPresent(Attempt::retire);
        Attempt next = open(role);
        attempts.put(role, next);
        return next.connection();
    }

    synchronized void retireConnections() {
        attempts.values().forEach(Attempt::retire);
    }

    private Attempt open(ConnectionRole role) {
        long startedAt = System.nanoTime();
        return new Attempt(startedAt, connect.apply(role).whenComplete((connection, failure) -> {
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
        }));
    }

    private boolean isSpent(Attempt attempt) {
        CompletableFuture<NodeConnection> connection = attempt.connection();
        return connection.isDone()
                ? connection.isCompletedExceptionally() || !connection.join().isUsable()
                : System.nanoTime() - attempt.startedAt()
                        > Futures.overdueAfter(timeout).toNanos();
    }
}
