package dev.singleinstance.published;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.Lease;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.ObserveAutoConfiguration;
import dev.singleinstance.testing.SqlServer;
import dev.singleinstance.testing.TestApp;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.ClassPathResource;

/** Follows docs/reference/sql.md on PostgreSQL: tables from a migration, a user with only the listed grants, and a pool for locks. */
class SqlManualTest {

    @ImportAutoConfiguration({DataSourceAutoConfiguration.class, ObserveAutoConfiguration.class})
    static class Application {
        @Bean(defaultCandidate = false)
        @ConfigurationProperties("locks.datasource")
        HikariDataSource locks() {
            return new HikariDataSource();
        }

        @SingleInstance(name = "report")
        void report(@JobKey String tenant) {
            throw new IllegalStateException("for the history");
        }
    }

    @Test
    void theListedGrantsAreEnough() throws IOException {
        try (SqlServer server = SqlServer.start(SqlServer.Kind.POSTGRESQL);
                TestApp app = new TestApp()) {
            String url = server.newDatabase();
            SqlServer.execute(
                    url,
                    new ClassPathResource("dev/singleinstance/jdbc/store-postgresql.sql")
                            .getContentAsString(StandardCharsets.UTF_8));
            SqlServer.execute(url, "CREATE ROLE shop LOGIN");
            Files.readAllLines(Path.of("../docs/reference/sql.md")).stream()
                    .filter(line -> line.startsWith("GRANT "))
                    .forEach(grant -> SqlServer.execute(url, grant));

            app.with(
                            "lock.store=jdbc",
                            "lock.jdbc.data-source=locks",
                            "locks.datasource.jdbc-url=" + url.substring(0, url.indexOf('?')),
                            "locks.datasource.username=shop")
                    .start(Application.class);

            assertThat(app.bean(DataSource.class))
                    .isInstanceOfSatisfying(
                            HikariDataSource.class,
                            primary -> assertThat(primary.getJdbcUrl()).startsWith("jdbc:h2:"));
            try (Lease lease = app.tryAcquire("stock").orElseThrow()) {
                assertThat(lease.fencingToken()).isPositive();
            }
            assertThat(app.isFree("stock")).isTrue();

            JobScheduler scheduler = app.bean(JobScheduler.class);
            scheduler.schedule("report", "acme", JobSchedule.every(Duration.ofMillis(200)));
            await().until(() -> !SqlServer.execute(url, "SELECT seq FROM single_instance_history")
                    .isEmpty());
            assertThat(scheduler.unschedule("report", "acme")).isTrue();
        }
    }
}
