package dev.singleinstance.published;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.security.config.Customizer.withDefaults;

import dev.singleinstance.JobHandle;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

/** The manual's filter chain, and its commands for {@code curl}. */
class SecurityExampleTest {

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    @EnableWebSecurity
    static class Application {

        @Bean
        @Order(1)
        SecurityFilterChain operators(HttpSecurity http) throws Exception {
            return http.securityMatcher(
                            "/actuator/singleinstance/**", "/actuator/singleinstanceui/**", "/actuator/locks/**")
                    .authorizeHttpRequests(requests -> requests.anyRequest().hasRole("OPS"))
                    .httpBasic(withDefaults())
                    .build();
        }

        @Bean
        UserDetailsService users() {
            return new InMemoryUserDetailsManager(
                    User.withUsername("ops")
                            .password("{noop}secret")
                            .roles("OPS")
                            .build(),
                    User.withUsername("customer")
                            .password("{noop}secret")
                            .roles("USER")
                            .build());
        }

        @SingleInstance(name = "billing")
        void bill() {}
    }

    @Test
    void onlyAnOperatorWithTheTokenCanPause(@TempDir Path dir) throws Exception {
        String commands = ManualPage.read(Path.of("../docs/guide/production.md")).blocks("sh").stream()
                .map(ManualPage.Block::text)
                .filter(text -> text.contains("csrf"))
                .findAny()
                .orElseThrow();
        try (var app = SpringApplication.run(
                Application.class,
                "--lock.store=memory",
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--management.endpoints.web.exposure.include=singleinstance,locks,singleinstanceui",
                "--management.endpoint.singleinstance.access=unrestricted")) {
            String address = "http://127.0.0.1:" + app.getEnvironment().getRequiredProperty("local.server.port");
            JobHandle billing = app.getBean(JobScheduler.class).job("billing");

            run(commands, address, "customer:secret", dir);
            run(commands.replace("X-CSRF-TOKEN", "X-Other"), address, "ops:secret", dir);
            assertThat(billing.isPaused()).isFalse();
            for (String path : List.of("singleinstance", "singleinstanceui/", "locks")) {
                assertThat(run("curl -so /dev/null -w '%{http_code}' \"$app/actuator/" + path + '"', address, "", dir))
                        .isEqualTo("401");
            }

            assertThat(run(commands, address, "ops:secret", dir)).contains("\"paused\":true");
            assertThat(billing.isPaused()).isTrue();
        }
    }

    private static String run(String commands, String address, String login, Path dir) throws Exception {
        ProcessBuilder shell =
                new ProcessBuilder("sh", "-c", commands).directory(dir.toFile()).redirectErrorStream(true);
        shell.environment().putAll(Map.of("app", address, "login", login, "no_proxy", "127.0.0.1"));
        return new String(shell.start().getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    }
}
