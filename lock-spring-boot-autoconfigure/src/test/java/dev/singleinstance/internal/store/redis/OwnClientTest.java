package dev.singleinstance.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SocketOptions.TcpUserTimeoutOptions;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;

class OwnClientTest {

    @Test
    void everySocketOptionButTheConnectTimeoutIsTheApplications() {
        Duration timeout = Duration.ofSeconds(2);
        SocketOptions options = SocketOptions.builder()
                .tcpUserTimeout(TcpUserTimeoutOptions.builder()
                        .enable()
                        .tcpUserTimeout(Duration.ofSeconds(7))
                        .build())
                .keepAlive(SocketOptions.KeepAliveOptions.builder()
                        .enable()
                        .count(4)
                        .build())
                .tcpNoDelay(false)
                .build();
        try (RedisClient application = RedisClient.create()) {
            application.setOptions(
                    ClientOptions.builder().socketOptions(options).build());
            OwnClient own = new OwnClient(application, timeout);
            SocketOptions copy = own.getOptions().getSocketOptions();
            own.stopWithin(timeout);

            assertThat(copy)
                    .usingRecursiveComparison()
                    .ignoringFields("connectTimeout")
                    .isEqualTo(options);
            assertThat(copy.getConnectTimeout()).isEqualTo(timeout);
        }
    }

    /** As when they have run out of memory. */
    @Test
    void locksAreGrantedAgainAfterItsThreadsHaveEnded() throws IOException {
        Set<EventLoopGroup> groups = ConcurrentHashMap.newKeySet();
        ClientResourcesBuilderCustomizer watching = resources -> resources.nettyCustomizer(new NettyCustomizer() {
            @Override
            public void afterChannelInitialized(Channel channel) {
                if (Thread.currentThread().getName().startsWith("lock-redis")) {
                    groups.add(channel.eventLoop().parent());
                }
            }
        });
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                TestApp app = new TestApp().on(redis).withBean(watching).start()) {
            await().ignoreExceptions().until(() -> app.isFree("lock"));
            assertThat(groups).hasSize(1);
            EventLoopGroup first = groups.iterator().next();

            first.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly();

            await().ignoreExceptions().until(() -> app.isFree("lock"));
            assertThat(groups).hasSize(2);
        }
    }
}
