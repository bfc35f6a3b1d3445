package dev.singleinstance.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.LockManager;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.TestApp;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import javax.sql.DataSource;
import org.flywaydb.core.api.callback.BaseCallback;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;

/** A first deploy, in which a bean schedules a key before the application is up. */
@Tag("slow")
class MigrationsFirstTest {

    @ImportAutoConfiguration({DataSourceAutoConfiguration.class, FlywayAutoConfiguration.class})
    static class WithFlyway {}

    @ImportAutoConfiguration({DataSourceAutoConfiguration.class, LiquibaseAutoConfiguration.class})
    static class WithLiquibase {}

    static class Early implements InitializingBean {
        @Autowired
        JobScheduler scheduler;

        @Override
        public void afterPropertiesSet() {
            scheduler.scheduleIfAbsent("report", "acme", JobSchedule.every(Duration.ofDays(9000)));
        }

        @SingleInstance(name = "report")
        void report(@JobKey String tenant) {}
    }

    @ParameterizedTest
    @CsvSource({"flyway, never", "flyway, always", "liquibase, never", "liquibase, always"})
    void theMigrationsComeFirst(String tool, String mode, @TempDir Path dir) throws IOException {
        String ours = mode.equals("never")
                ? new ClassPathResource("dev/singleinstance/jdbc/store-h2.sql")
                        .getContentAsString(StandardCharsets.UTF_8)
                : "";
        Path script = Files.writeString(
                dir.resolve("V1__tables.sql"),
                "--liquibase formatted sql\n--changeset shop:1\nCREATE TABLE account (id INT);\n" + ours);

        try (TestApp app = new TestApp()
                .with(
                        "lock.store=jdbc",
                        "lock.jdbc.initialize-schema=" + mode,
                        "spring.flyway.locations=filesystem:" + dir,
                        "spring.liquibase.change-log=" + script.toUri())
                .withVariables("SPRING_LIQUIBASE_ENABLED=true")
                .start(Early.class, tool.equals("flyway") ? WithFlyway.class : WithLiquibase.class)) {
            assertThat(app.bean(JobScheduler.class).keys("report")).containsExactly("acme");
            assertThat(new JdbcTemplate(app.bean(DataSource.class)).queryForList("SELECT * FROM account"))
                    .isEmpty();
        }
    }

    /** Flyway runs it, so the store cannot wait for Flyway. */
    static class NeedsALock extends BaseCallback {
        @Autowired
        LockManager locks;

        @Override
        public void handle(
                org.flywaydb.core.api.callback.Event event, org.flywaydb.core.api.callback.Context context) {}
    }

    @Test
    void aMigrationMayItselfNeedTheStarter() {
        try (TestApp app = new TestApp()
                .with("lock.store=jdbc", "lock.jdbc.initialize-schema=always")
                .start(WithFlyway.class, NeedsALock.class)) {
            assertThat(app.isFree("a")).isTrue();
        }
    }
}
