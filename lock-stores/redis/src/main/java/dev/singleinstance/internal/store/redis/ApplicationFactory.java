package dev.singleinstance.internal.store.redis;

import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * The application's connection factory at one moment.
 *
 * @param bean what its {@code RedisTemplate} is given
 * @param target the object behind the bean's refresh scope and class proxies, or else the bean
 */
public record ApplicationFactory(RedisConnectionFactory bean, Object target, boolean stopped) {}
