package dev.singleinstance.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.sql.SchemaMode;
import dev.singleinstance.internal.sql.Tables;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.SqlServer;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A row whose text somebody has changed by hand, so that its version no longer fits. */
class EditedRowTest {

    private static final JobId KEY = JobId.key("report", "acme");

    private final String url = "jdbc:h2:mem:" + UUID.randomUUID();

    @AutoClose
    private final SystemTimekeeper time = new SystemTimekeeper();

    @AutoClose
    private final Core core = Core.on(
                    new JdbcStore(
                            () -> DriverManager.getConnection(url),
                            "lock:",
                            new Tables(SchemaMode.ALWAYS),
                            Duration.ofSeconds(10),
                            time),
                    time,
                    "a")
            .warmedUp();

    @ParameterizedTest
    @ValueSource(strings = {"v=1 rev=7 schedule=every%20PT1H since=2030-01-01T00:00:00Z", "oops"})
    void unscheduleRemovesIt(String text) {
        core.jobs().keys().apply(new KeyChange(KEY, "every PT2H")).join();
        SqlServer.execute(url, "UPDATE single_instance_record SET content = STRINGTOUTF8('" + text + "')");

        assertThat(core.jobs().keys().apply(new KeyChange(KEY, null)))
                .succeedsWithin(Duration.ofSeconds(20))
                .isEqualTo(true);
        assertThat(core.store().readRecord(KEY.name()).join()).isEmpty();
    }
}
