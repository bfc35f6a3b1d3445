package dev.singleinstance.published;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.boot.health.contributor.Status;

/** The one setting for local work, with all of Boot's auto-configuration. */
class WithoutRedisTest {

    @EnableAutoConfiguration
    static class Application {
        @SingleInstance(name = "job")
        String run() {
            return "ran";
        }
    }

    @Test
    void jobsRunAndHealthIsUp() throws IOException {

        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String[] arguments = Stream.of(
                            "lock.store=memory",
                            "spring.data.redis.url=redis://" + RedisServer.HOST + ":" + silent.getLocalPort(),
                            "spring.data.redis.timeout=200ms")
                    .map(setting -> "--" + setting)
                    .toArray(String[]::new);

            try (var app = new SpringApplicationBuilder(Application.class)
                    .web(WebApplicationType.NONE)
                    .run(arguments)) {
                assertThat(app.getBean(Application.class).run()).isEqualTo("ran");
                assertThat(app.getBean(HealthEndpoint.class).health().getStatus())
                        .isEqualTo(Status.UP);
            }
        }
    }
}
