package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Opens connections to the application's addresses, with their credentials. */
final class Connector implements AutoCloseable {

    private static final Pattern PRIMARY = Pattern.compile("master_host:(\\S+)\\s+master_port:(\\d+)");

    private final OwnClient client;
    private final Duration timeout;
    private final Timekeeper time;
    private volatile @Nullable SentinelGroup sentinels;

    Connector(AbstractRedisClient application, Duration timeout, Timekeeper time) {
        this.client = new OwnClient(application, timeout);
        this.timeout = timeout;
        this.time = time;
    }

    boolean canConnect() {
        return client.hasAllItsThreads();
    }

    /** Of several addresses, takes the first that says it is a primary. */
    CompletableFuture<NodeConnection> connectToPrimary(
            List<RedisURI> addresses, boolean mayBeReplica, ConnectionRole role) {
        if (!addresses.get(0).getSentinels().isEmpty()) {
            return sentinelsOf(addresses.get(0)).connectToPrimary(role);
        }
        if (addresses.size() == 1) {
            return mayBeReplica ? connectToItsPrimary(addresses.get(0), role) : connect(addresses.get(0), role);
        }
        CompletableFuture<NodeConnection> primary = new CompletableFuture<>();
        for (RedisURI address : addresses) {
            var unused = connect(address, role)
                    .thenCompose(opened -> opened.send(List.of("ROLE")).whenComplete((reply, failure) -> {
                        if (failure != null
                                || !reply.text().equals(Optional.of("master"))
                                || !primary.complete(opened)) {
                            opened.retire();
                        }
                    }));
        }
        time.schedule(
                timeout,
                () -> primary.completeExceptionally(
                        new TimeoutException("no listed server answered ROLE as a primary")));
        return primary;
    }

    private CompletableFuture<NodeConnection> connectToItsPrimary(RedisURI server, ConnectionRole role) {
        return connect(server, role)
                .thenCompose(opened -> Futures.afterEither(
                        opened.send(List.of("INFO", "replication")).orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS),
                        (reply, failure) -> {
                            Matcher primary = PRIMARY.matcher(
                                    failure == null ? reply.text().orElse("") : "");
                            if (!primary.find()) {
                                return completedFuture(opened);
                            }
                            opened.retire();
                            RedisURI address = copy(server);
                            address.setHost(primary.group(1));
                            address.setPort(Integer.parseInt(primary.group(2)));
                            return connect(address, role);
                        }));
    }

    private synchronized SentinelGroup sentinelsOf(RedisURI group) {
        if (sentinels == null) {
            List<Node> nodes = group.getSentinels().stream()
                    .map(sentinel -> new Node(role -> connect(sentinel, role), timeout))
                    .toList();
            sentinels = new SentinelGroup(
                    group.getSentinelMasterId(),
                    nodes,
                    (primary, role) -> {
                        RedisURI address = copy(group);
                        address.getSentinels().clear();
                        address.setHost(primary.host());
                        address.setPort(primary.port());
                        return connect(address, role);
                    },
                    timeout,
                    time);
        }
        return sentinels;
    }

    private CompletableFuture<NodeConnection> connect(RedisURI address, ConnectionRole role) {
        // Off the caller's thread, which may be the watchdog's: Lettuce loads classes and key stores before it returns.
        return completedFuture(copy(address))
                .thenComposeAsync(
                        uri -> (role == ConnectionRole.MESSAGES
                                        ? client.connectPubSubAsync(StringCodec.UTF8, uri)
                                        : client.connectAsync(StringCodec.UTF8, uri))
                                .thenApply(connection -> new NodeConnection(connection, timeout, time)),
                        time::offload);
    }

    /** The same address, with our time-out for the handshake. */
    RedisURI copy(RedisURI source) {
        RedisURI copy = new RedisURI();
        copy.setHost(source.getHost());
        copy.setPort(source.getPort());
        copy.setSocket(source.getSocket());
        copy.setDatabase(source.getDatabase());
        copy.setClientName(source.getClientName());
        copy.setSentinelMasterId(source.getSentinelMasterId());
        copy.applySsl(source);
        copy.applyAuthentication(source);
        copy.setTimeout(timeout);
        source.getSentinels().forEach(sentinel -> copy.getSentinels().add(copy(sentinel)));
        return copy;
    }

    @Override
    public void close() {
        Optional.ofNullable(sentinels).ifPresent(SentinelGroup::stop);
        client.stopWithin(timeout);
    }
}
