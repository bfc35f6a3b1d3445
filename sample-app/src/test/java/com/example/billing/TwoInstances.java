package com.example.billing;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** The application twice, on one Redis and one database. All tests share it, because starting is the slow part. */
final class TwoInstances implements AutoCloseable {

    private final RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
    private final List<ConfigurableApplicationContext> contexts = new ArrayList<>();

    private TwoInstances() {
        try {
            contexts.add(start("first"));
            contexts.add(start("second"));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    RedisServer redis() {
        return redis;
    }

    /** Even numbers go to the first instance, and odd ones to the second. */
    <T> T bean(int number, Class<T> type) {
        return contexts.get(number % 2).getBean(type);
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
            contexts.forEach(ConfigurableApplicationContext::close);
        }
    }

    private static String key(String lock) {
        return "lock:" + lock;
    }

    private ConfigurableApplicationContext start(String id) {
        return SpringApplication.run(
                BillingApplication.class,
                "--spring.data.redis.url=redis://" + RedisServer.HOST + ":" + redis.port(),
                "--spring.datasource.url=jdbc:h2:mem:billing",
                "--lock.instance-id=" + id,
                // The demo's 2s would let a stall on a busy machine cost a lease.
                "--lock.ttl=6s");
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
