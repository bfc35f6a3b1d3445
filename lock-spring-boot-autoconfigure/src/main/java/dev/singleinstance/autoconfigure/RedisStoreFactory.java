package dev.singleinstance.autoconfigure;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.redis.Deployment;
import dev.singleinstance.internal.store.redis.RedisStore;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.data.redis.connection.RedisConfiguration.StaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ReflectionUtils;

/** Makes the Redis store from the application's connection factory. Loaded only when Redis is chosen. */
final class RedisStoreFactory {

    private RedisStoreFactory() {}

    static LockStore create(
            LockProperties properties, String prefix, Timekeeper time, ConfigurableListableBeanFactory beans) {
        String name = factoryName(properties, beans);
        Object bean = beans.getBean(name);
        if (!(bean instanceof LettuceConnectionFactory factory)) {
            throw new SetupException(
                    "Bean " + quote(name) + " is a " + bean.getClass().getName()
                            + ", but locks need Lettuce's connection factory.",
                    "Set spring.data.redis.client-type=lettuce, or name a LettuceConnectionFactory bean in lock.redis.connection-factory.");
        }
        factory.start();
        Deployment deployment = new Deployment(factory.getRequiredNativeClient(), addresses(factory));
        return new RedisStore(deployment, prefix, properties.redis().minReplicas(), properties.timeout(), time);
    }

    /**
     * The addresses with the credentials and TLS settings applied. There is no getter for them; Spring Data Redis
     * itself reads the client's field.
     */
    private static List<RedisURI> addresses(LettuceConnectionFactory factory) {
        if (field(factory, "configuration") instanceof StaticMasterReplicaConfiguration listed) {
            Method address = requireNonNull(ReflectionUtils.findMethod(
                    LettuceConnectionFactory.class, "createRedisURIAndApplySettings", String.class, int.class));
            ReflectionUtils.makeAccessible(address);
            return listed.getNodes().stream()
                    .map(node -> (RedisURI) requireNonNull(
                            ReflectionUtils.invokeMethod(address, factory, node.getHostName(), node.getPort())))
                    .toList();
        }
        AbstractRedisClient client = factory.getRequiredNativeClient();
        if (!factory.isClusterAware()) {
            return List.of((RedisURI) requireNonNull(field(client, "redisURI")));
        }
        List<RedisURI> seeds = new ArrayList<>();
        ((Iterable<?>) requireNonNull(field(client, "initialUris"))).forEach(seed -> seeds.add((RedisURI) seed));
        return seeds;
    }

    private static @Nullable Object field(Object owner, String name) {
        return new DirectFieldAccessor(owner).getPropertyValue(name);
    }

    private static String factoryName(LockProperties properties, ConfigurableListableBeanFactory beans) {
        String name = Objects.requireNonNullElse(properties.redis().connectionFactory(), "")
                .strip();
        List<String> all = List.of(beans.getBeanNamesForType(RedisConnectionFactory.class));
        String fix = all.isEmpty()
                ? "Leave Boot's Redis auto-configuration on, or define a LettuceConnectionFactory bean."
                : "Set lock.redis.connection-factory to one of " + all + ".";
        if (name.isEmpty()) {
            try {
                return beans.resolveNamedBean(RedisConnectionFactory.class).getBeanName();
            } catch (NoSuchBeanDefinitionException e) {
                throw new SetupException(
                        "Locks need one primary Redis connection factory, but there are " + all.size() + ".", fix);
            }
        }
        if (!beans.containsBean(name)) {
            throw LockProperties.setting("redis.connection-factory", name).invalid("names no bean", fix);
        }
        return name;
    }
}
