package dev.singleinstance.testing;

import dev.singleinstance.autoconfigure.JobAutoConfiguration;
import dev.singleinstance.autoconfigure.LockAutoConfiguration;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.store.LockStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.StandardEnvironment;

/** Starts instances from properties, as an application would, and stops them all at the end. */
public final class Cores implements AutoCloseable {

    public static final String JEDIS = "spring.data.redis.client-type=jedis";

    private final List<AnnotationConfigApplicationContext> contexts = new CopyOnWriteArrayList<>();
    private final List<Class<?>> beans;

    /** Each instance gets these beans or configurations too. */
    public Cores(Class<?>... beans) {
        this.beans = List.of(beans);
    }

    /** Of the instance that was started last. */
    public AnnotationConfigApplicationContext context() {
        return contexts.get(contexts.size() - 1);
    }

    public <T> T bean(Class<T> type) {
        return context().getBean(type);
    }

    public Core at(int port, String... properties) {
        return with(Stream.concat(
                        Stream.of("spring.data.redis.host=" + RedisServer.HOST, "spring.data.redis.port=" + port),
                        Stream.of(properties))
                .toArray(String[]::new));
    }

    /** The properties must name the servers. */
    public Core with(String... properties) {
        if (Stream.of(properties).noneMatch(property -> property.matches("spring.data.redis.(port|\\w+.nodes)=.+"))) {
            throw new IllegalArgumentException("Without a port or nodes, this would connect to Redis's default port");
        }
        return start(List.of(DataRedisAutoConfiguration.class), properties);
    }

    public Core withoutRedis(String... properties) {
        return start(List.of(), properties);
    }

    private Core start(List<Class<?>> more, String... properties) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        // An exported SPRING_DATA_REDIS_URL would win over the port that a test names.
        context.getEnvironment()
                .getPropertySources()
                .remove(StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME);
        TestPropertyValues.of(properties).applyTo(context);
        beans.forEach(context::register);
        more.forEach(context::register);
        context.register(SslAutoConfiguration.class, LockAutoConfiguration.class, JobAutoConfiguration.class);
        context.refresh();
        contexts.add(context);
        return new Core(
                context.getBean(LockStore.class),
                context.getBean(LeaseManager.class),
                context.getBean(JobEngine.class));
    }

    @Override
    public void close() {
        contexts.forEach(AnnotationConfigApplicationContext::close);
        contexts.clear();
    }
}
