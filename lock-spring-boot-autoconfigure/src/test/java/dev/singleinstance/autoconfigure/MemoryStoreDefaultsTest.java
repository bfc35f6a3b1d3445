package dev.singleinstance.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.testing.Ports;
import dev.singleinstance.testing.RedisServer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.health.DataRedisHealthContributorAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

class MemoryStoreDefaultsTest {

    @ImportAutoConfiguration({DataRedisAutoConfiguration.class, DataRedisHealthContributorAutoConfiguration.class})
    static class WithRedisHealth {}

    @ParameterizedTest
    @CsvSource({
        "lock.store=memory, false",
        "lock.store=memory management.health.redis.enabled=true, true",
        "lock.store=redis, true",
        "lock.store=jdbc, true"
    })
    void onlyTheMemoryStoreDoesWithoutRedisHealth(String settings, boolean checked) throws Exception {
        try (ConfigurableApplicationContext context = new SpringApplicationBuilder(WithRedisHealth.class)
                .web(WebApplicationType.NONE)
                .properties(settings.split(" ", -1))
                .run("--spring.data.redis.url=redis://" + RedisServer.HOST + ":" + Ports.free())) {
            assertThat(context.containsBean("redisHealthContributor")).isEqualTo(checked);
        }
    }
}
