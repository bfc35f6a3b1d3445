package dev.singleinstance.mongodb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.MongoServers;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** An application that has only this starter, and asks its client for the weakest settings. */
class MongoStarterTest {

    @AutoClose
    private static MongoServers servers;

    @EnableAutoConfiguration
    @EnableScheduling
    static class Application {
        final BlockingQueue<String> runs = new LinkedBlockingQueue<>();

        @Scheduled(cron = "* * * * * *", zone = "UTC")
        @SingleInstance(name = "each-second")
        void tick() {
            runs.add("tick");
        }

        @SingleInstance(name = "remind")
        void remind(@JobKey String order) {
            runs.add(order);
        }

        List<String> runs() {
            return List.copyOf(runs);
        }
    }

    @BeforeAll
    static void startServers() throws IOException {
        servers = new MongoServers(3);
    }

    @Test
    void jobsAndKeysRunWithNoPropertyOfOurs() {
        try (ConfigurableApplicationContext app = start("jobs")) {
            app.getBean(JobScheduler.class).schedule("remind", "$name", JobSchedule.once(Instant.now()));

            await().untilAsserted(() ->
                    assertThat(app.getBean(Application.class).runs()).contains("tick", "$name"));
            assertThat(servers.database("jobs")
                            .getCollection("single_instance_record")
                            .listIndexes())
                    .hasSize(4);
        }
    }

    @Test
    void aLeaseOutlivesThePrimary() {
        try (ConfigurableApplicationContext holder = start("failover", "lock.key-prefix=$fleet");
                ConfigurableApplicationContext rival = start("failover", "lock.key-prefix=$fleet")) {
            Lease lease = acquire(holder, "$stock").orElseThrow();
            long token = lease.fencingToken();
            int primary = servers.primary();

            servers.process(primary).kill();
            try {
                assertThat(acquire(rival, "$stock")).isEmpty();
                assertThat(lease.isHeld()).isTrue();
                lease.close();
                assertThat(acquire(rival, "$stock").orElseThrow().fencingToken())
                        .isGreaterThan(token);
            } finally {
                servers.launch(primary);
            }
        }
    }

    @Test
    void nothingIsGrantedThatOnlyThePrimaryHas() {
        try (ConfigurableApplicationContext app = start("majority", "lock.command-timeout=600ms")) {
            acquire(app, "warm-up").orElseThrow().close();
            int primary = servers.primary();
            List<ChildProcess> secondaries =
                    List.of(servers.process((primary + 1) % 3), servers.process((primary + 2) % 3));

            secondaries.forEach(ChildProcess::freeze);
            try {
                assertThatThrownBy(() -> app.getBean(LockManager.class).tryAcquire(LockRequest.exclusive("stock")))
                        .isInstanceOf(LockStoreException.class);
            } finally {
                secondaries.forEach(ChildProcess::thaw);
            }
        }
    }

    /** Waits out an election. */
    private static Optional<Lease> acquire(ConfigurableApplicationContext app, String name) {
        return await().atMost(Duration.ofSeconds(20))
                .ignoreException(LockStoreException.class)
                .until(() -> app.getBean(LockManager.class).tryAcquire(LockRequest.exclusive(name)), answer -> true);
    }

    /** As arguments, which win over an exported address. */
    private static ConfigurableApplicationContext start(String database, String... properties) {
        return new SpringApplicationBuilder(Application.class)
                .properties(properties)
                .run("--spring.mongodb.uri=" + servers.uri(database)
                        + "&w=0&readPreference=secondary&readConcernLevel=local");
    }
}
