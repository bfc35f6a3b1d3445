package com.example.billing;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** The application twice, on one Redis and one database. All tests share it, because starting is the slow part. */
final class TwoInstances implements AutoCloseable {

    private final RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
    private final List<Instance> instances = new ArrayList<>();

    private TwoInstances() {
        try {
            instances.add(Instance.start(redis, "first"));
            instances.add(Instance.start(redis, "second"));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    RedisServer redis() {
        return redis;
    }

    Instance first() {
        return instances.get(0);
    }

    Instance second() {
        return instances.get(1);
    }

    /** Even numbers go to the first instance, and odd ones to the second. */
    <T> T bean(int number, Class<T> type) {
        return instances.get(number % 2).bean(type);
    }

    /** Does to one lock what a restart without persistence does to all. */
    long forget(String lock) {
        return redis.commands().del(key(lock));
    }

    boolean isLocked(String lock) {
        return redis.commands().exists(key(lock)) == 1;
    }

    @Override
    public void close() {
        try (redis) {
            instances.forEach(Instance::close);
        }
    }

    private static String key(String lock) {
        return "lock:" + lock;
    }

    static final class Shared implements ParameterResolver {

        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == TwoInstances.class;
        }

        @Override
        public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return context.getRoot()
                    .getStore(ExtensionContext.Namespace.GLOBAL)
                    .computeIfAbsent(TwoInstances.class, key -> new TwoInstances());
        }
    }
}
