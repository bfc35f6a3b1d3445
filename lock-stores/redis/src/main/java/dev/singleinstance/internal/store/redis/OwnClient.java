package dev.singleinstance.internal.store.redis;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions.DisconnectedBehavior;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A client with the application client's TLS and socket options, but on our own I/O threads and without Lettuce's
 * reconnection, which would queue commands during an outage and replay them after it.
 */
final class OwnClient extends RedisClient {

    /** Commands that threads send together leave in one system call. One that is alone waits for nothing. */
    private record FlushingTogether(NettyCustomizer application) implements NettyCustomizer {
        @Override
        public void afterBootstrapInitialized(Bootstrap bootstrap) {
            application.afterBootstrapInitialized(bootstrap);
        }

        @Override
        public void afterChannelInitialized(Channel channel) {
            application.afterChannelInitialized(channel);
            channel.pipeline()
                    .addFirst(new FlushConsolidationHandler(
                            FlushConsolidationHandler.DEFAULT_EXPLICIT_FLUSH_AFTER_FLUSHES, true));
        }
    }

    private final AtomicBoolean threadEnded;

    OwnClient(AbstractRedisClient application, Duration timeout) {
        this(application, timeout, new AtomicBoolean());
    }

    private OwnClient(AbstractRedisClient application, Duration timeout, AtomicBoolean threadEnded) {
        super(resourcesLike(application.getResources(), threadEnded), new RedisURI());
        this.threadEnded = threadEnded;
        setOptions(application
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
                        // Which mutate() leaves out.
                        .tcpUserTimeout(
                                application.getOptions().getSocketOptions().getTcpUserTimeout())
                        .build())
                .build());
    }

    /** Netty does not replace a thread that has run out of memory, and whatever is given to that thread hangs. */
    boolean hasAllItsThreads() {
        return !threadEnded.get();
    }

    void stopWithin(Duration timeout) {
        // A thread that has ended would never report its connections closed.
        var unused = LettuceFutures.awaitAll(
                timeout.multipliedBy(2), shutdownAsync(0, timeout.toMillis(), TimeUnit.MILLISECONDS));
        getResources().shutdown(0, timeout.toMillis(), TimeUnit.MILLISECONDS).awaitUninterruptibly(timeout.toMillis());
    }

    /** Without the blocking API, which we never call, and whose proxy is nearly half the cost of a JVM's first connection. */
    @Override
    protected <K, V> StatefulRedisConnectionImpl<K, V> newStatefulRedisConnection(
            RedisChannelWriter writer, PushHandler pushes, RedisCodec<K, V> codec, Duration timeout) {
        return new StatefulRedisConnectionImpl<>(writer, pushes, codec, timeout) {
            @Override
            protected @Nullable RedisCommands<K, V> newRedisSyncCommandsImpl() {
                return null;
            }
        };
    }

    private static ClientResources resourcesLike(ClientResources application, AtomicBoolean threadEnded) {
        ThreadFactory threads = new DefaultThreadFactory("lock-redis", true);
        return ClientResources.builder()
                .threadFactoryProvider(pool -> loop -> threads.newThread(() -> {
                    try {
                        loop.run();
                    } finally {
                        threadEnded.set(true);
                    }
                }))
                .ioThreadPoolSize(DefaultClientResources.MIN_IO_THREADS)
                .computationThreadPoolSize(DefaultClientResources.MIN_COMPUTATION_THREADS)
                .addressResolverGroup(application.addressResolverGroup())
                .socketAddressResolver(application.socketAddressResolver())
                .nettyCustomizer(new FlushingTogether(application.nettyCustomizer()))
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .build();
    }
}
