package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.testing.SqlServer.execute;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.Lease;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.ObserveAutoConfiguration;
import dev.singleinstance.autoconfigure.StepsAutoConfiguration;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.SqlServer.Kind;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;

class TablePrefixTest {

    @AutoClose
    private static final SqlServers servers = new SqlServers();

    @AutoClose
    private final SqlInstances instances = new SqlInstances();

    @ImportAutoConfiguration({
        DataSourceTransactionManagerAutoConfiguration.class,
        StepsAutoConfiguration.class,
        ObserveAutoConfiguration.class
    })
    static class Billing {
        private final ObjectProvider<JobSteps> steps;

        Billing(ObjectProvider<JobSteps> steps) {
            this.steps = steps;
        }

        @SingleInstance(name = "bill")
        void bill(@JobKey String account) {
            steps.getObject().once("invoice", () -> {});
            throw new IllegalStateException("for the history");
        }
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL, shop.jobs_", "POSTGRESQL, Jobs_", "MYSQL, shop.jobs_", "MARIADB, jobs_", ", shop.jobs_"})
    void everyTableHasIt(@Nullable Kind kind, String prefix) throws Exception {
        String url = kind == null
                ? "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1;USER=sa"
                : servers.get(kind).newDatabase();
        execute(url, "CREATE SCHEMA shop");
        TestApp app = instances.app(url, List.of("lock.jdbc.table-prefix= " + prefix), Reminders.class, Billing.class);

        Reminders.runOn(app, 3);
        app.bean(JobScheduler.class).schedule("bill", "acme", JobSchedule.every(Duration.ofMillis(200)));

        for (String table : List.of("lock", "record", "history", "step")) {
            try (Lease lease = app.tryAcquire("a").orElseThrow()) {
                await(table)
                        .ignoreExceptions()
                        .until(() ->
                                !execute(url, "SELECT 1 FROM " + prefix + table).isEmpty());
            }
            assertThatIllegalStateException().isThrownBy(() -> execute(url, "SELECT 1 FROM single_instance_" + table));
        }
        for (String sql :
                app.bean(LockStore.class).commandToDelete("gone").orElseThrow().split("; ", -1)) {
            execute(url, sql);
        }
    }

    @ParameterizedTest
    @CsvSource({"single_instance_, public", "shop.jobs_, shop"})
    void aMissingTableIsNamedWithItsSchema(String prefix, String schema) {
        String url = servers.get(Kind.POSTGRESQL).newDatabase();

        assertThatThrownBy(() -> instances.app(
                        url, List.of("lock.jdbc.initialize-schema=never", "lock.jdbc.table-prefix=" + prefix)))
                .rootCause()
                .hasMessageContainingAll(prefix + "lock", "the schema '" + schema + "'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "shop.", "a.b.c_", "my-jobs_", "\"shop\".jobs_", "x; DROP TABLE invoice; --"})
    void anythingButAPlainNameIsRefused(String prefix) {
        assertThatThrownBy(() -> instances.app("jdbc:h2:mem:", List.of("lock.jdbc.table-prefix=" + prefix)))
                .rootCause()
                .hasMessageContainingAll("lock.jdbc.table-prefix", "letters, digits and underscores");
    }
}
