package dev.singleinstance.published;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobSteps;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.StepsAutoConfiguration;
import dev.singleinstance.testing.SqlServer;
import dev.singleinstance.testing.TestApp;
import java.util.List;
import org.flywaydb.core.api.migration.BaseJavaMigration;
import org.flywaydb.core.api.migration.Context;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ScriptUtils;
import org.springframework.stereotype.Component;

/** The manual's migrations, in an application that may not create a table by itself. */
class MigrationExamplesTest {

    @Component
    static class V2__Single_instance_tables extends BaseJavaMigration {

        @Value("${database}")
        String database;

        @Override
        public void migrate(Context context) {
            for (String tables : List.of("store", "steps")) {
                String file = "dev/singleinstance/jdbc/" + tables + "-" + database + ".sql";
                ScriptUtils.executeSqlScript(context.getConnection(), new ClassPathResource(file));
            }
        }
    }

    @ImportAutoConfiguration({
        DataSourceAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        StepsAutoConfiguration.class
    })
    static class Billing {
        @Autowired
        JobSteps steps;

        @SingleInstance(name = "billing")
        Boolean bill() {
            return steps.once("account", () -> {});
        }
    }

    @ImportAutoConfiguration(FlywayAutoConfiguration.class)
    static class WithFlyway {}

    @ImportAutoConfiguration(LiquibaseAutoConfiguration.class)
    static class WithLiquibase {}

    @AutoClose
    private final TestApp app = new TestApp().with("lock.store=jdbc", "lock.jdbc.initialize-schema=never");

    @Test
    void flywayCreatesTheTables() {
        app.with("database=h2").start(Billing.class, WithFlyway.class, V2__Single_instance_tables.class);

        assertThat(app.bean(Billing.class).bill()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL, postgresql", "MYSQL, mysql"})
    void liquibaseCreatesTheTables(SqlServer.Kind kind, String database) {
        try (SqlServer server = SqlServer.start(kind);
                app) {
            app.with(
                            "spring.datasource.url=" + server.newDatabase(),
                            "spring.liquibase.change-log=classpath:single-instance-changelog.yaml",
                            "spring.liquibase.parameters.database=" + database)
                    .withVariables("SPRING_LIQUIBASE_ENABLED=true")
                    .start(Billing.class, WithLiquibase.class);

            assertThat(app.bean(Billing.class).bill()).isTrue();
        }
    }
}
