package dev.singleinstance.benchmarks;

import com.mongodb.client.MongoClient;
import com.zaxxer.hikari.HikariDataSource;
import dev.singleinstance.testing.ChildJvm;
import dev.singleinstance.testing.RedisServer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.mongodb.core.SimpleMongoClientDatabaseFactory;

/** A store for whole applications to run on, and what points an application at it. */
record Store(Consumer<SpringApplicationBuilder> setUp) {

    static Store redis(RedisServer server) {
        return new Store(app -> app.sources(ChildJvm.autoConfigurations())
                .properties(
                        "lock.store=redis",
                        "spring.data.redis.host=" + RedisServer.HOST,
                        "spring.data.redis.port=" + server.port()));
    }

    static Store sql(String url) {
        return new Store(app -> app.sources(withoutRedis())
                .properties("lock.store=jdbc", "lock.jdbc.initialize-schema=always")
                .initializers((GenericApplicationContext context) ->
                        context.registerBean(HikariDataSource.class, () -> SqlLibrary.pool(url, 10))));
    }

    static Store mongo(MongoClient client) {
        return new Store(app -> app.sources(withoutRedis())
                .properties("lock.store=mongodb")
                .initializers((GenericApplicationContext context) -> context.registerBean(
                        MongoDatabaseFactory.class, () -> new SimpleMongoClientDatabaseFactory(client, "ours"))));
    }

    private static Class<?>[] withoutRedis() {
        return Stream.of(ChildJvm.autoConfigurations())
                .filter(type -> type != DataRedisAutoConfiguration.class)
                .toArray(Class<?>[]::new);
    }

    /** Starts an application with all of the starter, and one bean of its own. Each property is {@code key=value}. */
    <T> ConfigurableApplicationContext start(Class<T> type, Supplier<T> bean, String... properties) {
        StandardEnvironment environment = new StandardEnvironment();
        // An exported SPRING_DATA_REDIS_URL would win over the port of the benchmark's own server.
        environment.getPropertySources().remove(StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME);
        SpringApplicationBuilder app = new SpringApplicationBuilder()
                .environment(environment)
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .properties(properties)
                .initializers((GenericApplicationContext context) -> context.registerBean(type, bean));
        setUp.accept(app);
        return app.run();
    }
}
