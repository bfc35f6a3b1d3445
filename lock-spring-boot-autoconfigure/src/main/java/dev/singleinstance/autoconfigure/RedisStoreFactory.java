package dev.singleinstance.autoconfigure;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.redis.RedisStore;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import java.util.List;
import java.util.Objects;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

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
        // We share its client's timer, so it must be destroyed after us.
        beans.registerDependentBean(name, "singleInstanceLockStore");
        factory.start();
        AbstractRedisClient client = factory.getRequiredNativeClient();
        // Lettuce has no getter for the address that it was given. Spring Data Redis reads the same field.
        RedisURI address = (RedisURI) requireNonNull(new DirectFieldAccessor(client).getPropertyValue("redisURI"));
        return new RedisStore(client, address, prefix, properties.timeout(), time);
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
