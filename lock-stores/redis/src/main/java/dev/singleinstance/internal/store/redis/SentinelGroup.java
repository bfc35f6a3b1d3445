package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.redis.Sentinel.Address;
import dev.singleinstance.internal.store.redis.Sentinel.View;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps our connections on the primary that the Sentinels name.
 *
 * <p>In a planned failover the old primary takes writes for ten seconds after its replica's promotion, and they are all
 * lost. So we leave it when a Sentinel begins the failover, at least 100 ms before the promotion. Commands then wait for
 * their new connection, which goes to the chosen replica as soon as that says it is a primary.
 */
final class SentinelGroup {

    /** How long the other Sentinels get to correct the first that answers. */
    private static final Duration SECOND_OPINION = Duration.ofMillis(100);

    private static final Comparator<View> NEWER =
            Comparator.comparingLong(View::epoch).thenComparing(View::promoting);

    private final List<Sentinel> sentinels;
    private final BiFunction<Address, ConnectionRole, CompletableFuture<NodeConnection>> connect;
    private final Timekeeper time;
    private final Map<NodeConnection, Address> connections = new HashMap<>();
    private CompletableFuture<?> asked = completedFuture(true);
    private @Nullable View followed;
    private volatile boolean stopped;

    SentinelGroup(
            String name,
            List<Node> sentinels,
            BiFunction<Address, ConnectionRole, CompletableFuture<NodeConnection>> connect,
            Duration timeout,
            Timekeeper time) {
        this.connect = connect;
        this.time = time;
        this.sentinels = sentinels.stream()
                .map(node -> new Sentinel(name, node, timeout, time, this::follow))
                .toList();
    }

    CompletableFuture<NodeConnection> connectToPrimary(ConnectionRole role) {
        // Off the caller's thread, which holds its node's monitor.
        return completedFuture(role).thenComposeAsync(this::attempt, time::offload);
    }

    void stop() {
        stopped = true;
        sentinels.forEach(Sentinel::stop);
    }

    private CompletableFuture<NodeConnection> attempt(ConnectionRole role) {
        if (stopped) {
            return failedFuture(new CancellationException());
        }
        return askIfUnknown().thenCompose(answered -> {
            View view = follow();
            Address address = view == null ? null : view.primary();
            if (view == null || address == null) {
                return attemptSoon(role);
            }
            return Futures.afterEither(connect.apply(address, role), (connection, failure) -> {
                if (failure != null) {
                    // A promotion ends every connection to the replica.
                    return view.promoting() ? attemptSoon(role) : failedFuture(failure);
                }
                return (view.promoting() ? isPrimary(connection) : completedFuture(true)).thenCompose(ready -> {
                    if (ready && keep(connection, address)) {
                        return completedFuture(connection);
                    }
                    connection.retire();
                    return attemptSoon(role);
                });
            });
        });
    }

    private CompletableFuture<NodeConnection> attemptSoon(ConnectionRole role) {
        return Futures.after(Sentinel.SOON, time).thenCompose(waited -> attempt(role));
    }

    /** By HELLO, which no ACL can deny. Sentinel itself takes up to a second to find out. */
    private static CompletableFuture<Boolean> isPrimary(NodeConnection connection) {
        return connection
                .send(List.of("HELLO"))
                .handle((reply, failure) ->
                        failure == null && Collections.indexOfSubList(reply.values(), List.of("role", "master")) >= 0);
    }

    /** Asks them all at once, so that a silent one delays nothing. */
    private CompletableFuture<?> askIfUnknown() {
        CompletableFuture<Boolean> enough = new CompletableFuture<>();
        synchronized (this) {
            if (!asked.isDone()) {
                return asked;
            }
            if (follow() != null) {
                return completedFuture(true);
            }
            asked = enough;
        }
        CompletableFuture<?>[] answers = sentinels.stream()
                .map(sentinel ->
                        sentinel.ask().thenRun(() -> time.schedule(SECOND_OPINION, () -> enough.complete(true))))
                .toArray(CompletableFuture<?>[]::new);
        var unused = CompletableFuture.allOf(answers).whenComplete((all, failure) -> {
            if (failure == null || follow() != null) {
                enough.complete(true);
            } else {
                enough.completeExceptionally(
                        Futures.cause(failure) instanceof CancellationException
                                ? new TimeoutException("no Sentinel answered")
                                : failure);
            }
        });
        return enough;
    }

    /** False if the primary changed while the connection was connecting. */
    private synchronized boolean keep(NodeConnection connection, Address address) {
        View view = follow();
        if (view == null || !address.equals(view.primary())) {
            return false;
        }
        connections.put(connection, address);
        return true;
    }

    /** Returns the view that counts now, if any, and retires the connections to every other server. */
    private synchronized @Nullable View follow() {
        connections.keySet().removeIf(connection -> !connection.isUsable());
        // While a connection works, a Sentinel that is behind cannot take it away, even as the only one that answers.
        View view = Stream.concat(
                        sentinels.stream().flatMap(sentinel -> sentinel.view().stream()),
                        Stream.ofNullable(connections.isEmpty() ? null : followed)
                                .map(last -> new View(last.epoch(), last.primary(), false)))
                .reduce((one, other) -> NEWER.compare(other, one) > 0 ? other : one)
                .orElse(null);
        followed = view;
        connections.forEach((connection, address) -> {
            if (view == null || !address.equals(view.primary())) {
                connection.retire();
            }
        });
        return view;
    }
}
