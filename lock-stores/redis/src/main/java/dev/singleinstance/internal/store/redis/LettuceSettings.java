package dev.singleinstance.internal.store.redis;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithAuthentication;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Reads the addresses, credentials and TLS settings of the application's Lettuce factory. */
final class LettuceSettings {

    private final LettuceConnectionFactory factory;
    private final LettuceClientConfiguration client;

    private LettuceSettings(LettuceConnectionFactory factory) {
        this.factory = factory;
        this.client = factory.getClientConfiguration();
    }

    /**
     * Empty if the factory may connect elsewhere than its settings say. A subclass that only hands out connections in its
     * own way, as for tracing, is accepted where replicas must confirm, since the other transport cannot ask them.
     */
    static Optional<Deployment> read(LettuceConnectionFactory factory, boolean needsReplicas)
            throws ReflectiveOperationException {
        if (overrides(factory, "createClient|doCreateConnectionProvider")
                || (!needsReplicas && overrides(factory, "(get|doCreate)\\w*Connection"))) {
            return Optional.empty();
        }
        AbstractRedisClient client = factory.getRequiredNativeClient();
        List<RedisURI> addresses = new LettuceSettings(factory).addresses();
        return addresses.isEmpty() ? Optional.empty() : Optional.of(new Deployment(factory, client, addresses));
    }

    private static boolean overrides(LettuceConnectionFactory factory, String names) {
        return Stream.<Class<?>>iterate(
                        factory.getClass(), type -> type != LettuceConnectionFactory.class, Class::getSuperclass)
                .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                .map(Method::getName)
                .anyMatch(name -> name.matches(names));
    }

    private List<RedisURI> addresses() throws ReflectiveOperationException {
        RedisConfiguration servers = configuration();
        if (servers instanceof RedisSentinelConfiguration group) {
            return List.of(primaryOf(group));
        }
        if (servers instanceof RedisClusterConfiguration cluster) {
            return cluster.getClusterNodes().stream()
                    .map(node -> secured(server(at(node), servers)))
                    .toList();
        }
        if (servers instanceof RedisStaticMasterReplicaConfiguration listed) {
            return listed.getNodes().stream()
                    .map(node -> secured(server(RedisURI.Builder.redis(node.getHostName(), node.getPort()), servers)))
                    .toList();
        }
        if (servers instanceof RedisSocketConfiguration socket) {
            return List.of(server(RedisURI.Builder.socket(socket.getSocket()), servers));
        }
        return servers instanceof RedisStandaloneConfiguration
                ? List.of(secured(server(RedisURI.Builder.redis(factory.getHostName(), factory.getPort()), servers)))
                : List.of();
    }

    private RedisConfiguration configuration() throws ReflectiveOperationException {
        RedisStandaloneConfiguration standalone = factory.getStandaloneConfiguration();
        Optional<RedisConfiguration> shown = Stream.<RedisConfiguration>of(
                        factory.getSentinelConfiguration(),
                        factory.getClusterConfiguration(),
                        factory.getSocketConfiguration(),
                        standalone.getHostName().equals("localhost")
                                        && standalone.getPort() == RedisURI.DEFAULT_REDIS_PORT
                                ? null
                                : standalone)
                .flatMap(Stream::ofNullable)
                .findFirst();
        if (shown.isPresent()) {
            return shown.get();
        }
        // No getter shows a static list of servers, or a configuration made from a URL. Both look like localhost:6379.
        Field hidden = LettuceConnectionFactory.class.getDeclaredField("configuration");
        hidden.trySetAccessible();
        return (RedisConfiguration) hidden.get(factory);
    }

    private RedisURI primaryOf(RedisSentinelConfiguration group) {
        RedisURI.Builder primary = RedisURI.builder()
                .withSentinelMasterId(requireNonNull(group.getMaster()).getName());
        RedisCredentialsProvider provider = client.getRedisCredentialsProviderFactory()
                .map(providers -> providers.createSentinelCredentialsProvider(group))
                .orElse(null);
        for (RedisNode sentinel : group.getSentinels()) {
            primary.withSentinel(
                    loggingIn(at(sentinel), provider, group.getSentinelUsername(), group.getSentinelPassword()));
        }
        return secured(server(primary, group));
    }

    private RedisURI server(RedisURI.Builder address, RedisConfiguration servers) {
        RedisCredentialsProvider provider = client.getRedisCredentialsProviderFactory()
                .map(providers -> providers.createCredentialsProvider(servers))
                .orElse(null);
        WithAuthentication user = (WithAuthentication) servers;
        return loggingIn(address.withDatabase(factory.getDatabase()), provider, user.getUsername(), user.getPassword());
    }

    private RedisURI loggingIn(
            RedisURI.Builder address,
            @Nullable RedisCredentialsProvider provider,
            @Nullable String username,
            RedisPassword password) {
        if (provider != null) {
            address.withAuthentication(provider);
        } else if (username != null
                && !username.isBlank()
                && (password.isPresent() || !factory.isRedisSentinelAware())) {
            // As in the factory, a user without a password counts everywhere but under Sentinel.
            address.withAuthentication(username, password.toOptional().orElse(new char[0]));
        } else if (password.isPresent()) {
            address.withPassword(password.get());
        }
        return address.build();
    }

    private RedisURI secured(RedisURI address) {
        address.setSsl(client.isUseSsl());
        address.setVerifyPeer(client.getVerifyMode());
        address.setStartTls(client.isStartTls());
        client.getClientName().ifPresent(address::setClientName);
        address.getSentinels().forEach(this::secured);
        return address;
    }

    private static RedisURI.Builder at(RedisNode node) {
        return RedisURI.Builder.redis(requireNonNull(node.getHost()), requireNonNull(node.getPort()));
    }
}
