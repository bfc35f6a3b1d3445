package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Timekeeper;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions.DisconnectedBehavior;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Opens connections with the application client's credentials, TLS and socket options, but on our own I/O threads and
 * without Lettuce's reconnection, which would queue commands during an outage and replay them after it.
 */
final class Connector implements AutoCloseable {

    private final ClientResources resources;
    private final RedisClient client;
    private final Duration timeout;
    private final Timekeeper time;

    Connector(AbstractRedisClient application, Duration timeout, Timekeeper time) {
        this.timeout = timeout;
        this.time = time;
        ClientResources shared = application.getResources();
        resources = ClientResources.builder()
                .threadFactoryProvider(pool -> new DefaultThreadFactory("lock-redis", true))
                .ioThreadPoolSize(DefaultClientResources.MIN_IO_THREADS)
                .computationThreadPoolSize(DefaultClientResources.MIN_COMPUTATION_THREADS)
                .addressResolverGroup(shared.addressResolverGroup())
                .socketAddressResolver(shared.socketAddressResolver())
                .nettyCustomizer(shared.nettyCustomizer())
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .build();
        client = RedisClient.create(resources);
        client.setOptions(application
                .getOptions()
                .mutate()
                .autoReconnect(false)
                .disconnectedBehavior(DisconnectedBehavior.REJECT_COMMANDS)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(application
                        .getOptions()
                        .getSocketOptions()
                        .mutate()
                        .connectTimeout(timeout)
                        .build())
                .build());
    }

    /** Of several addresses, takes the first that says it is a primary. */
    CompletableFuture<Link> connectToPrimary(List<RedisURI> addresses, Lane lane) {
        if (addresses.size() == 1) {
            return connect(addresses.get(0), lane);
        }
        CompletableFuture<Link> primary = new CompletableFuture<>();
        for (RedisURI address : addresses) {
            var unused = connect(address, lane)
                    .thenCompose(link -> link.send(List.of("ROLE")).whenComplete((role, failure) -> {
                        if (failure != null || !role.text().equals(Optional.of("master")) || !primary.complete(link)) {
                            link.retire();
                        }
                    }));
        }
        time.schedule(
                timeout,
                () -> primary.completeExceptionally(
                        new TimeoutException("no listed server answered ROLE as a primary")));
        return primary;
    }

    private CompletableFuture<Link> connect(RedisURI address, Lane lane) {
        // Off the caller's thread, which may be the watchdog's: Lettuce loads classes and key stores before it returns.
        return completedFuture(copy(address))
                .thenComposeAsync(
                        uri -> (lane == Lane.MESSAGES
                                        ? client.connectPubSubAsync(StringCodec.UTF8, uri)
                                        : client.connectAsync(StringCodec.UTF8, uri))
                                .thenApply(connection -> new Link(connection, timeout, time)),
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
        client.shutdown(Duration.ZERO, timeout);
        resources.shutdown(0, timeout.toMillis(), TimeUnit.MILLISECONDS).awaitUninterruptibly(timeout.toMillis());
    }
}
