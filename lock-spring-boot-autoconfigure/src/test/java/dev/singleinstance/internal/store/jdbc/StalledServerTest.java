package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.testing.SqlServer.execute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore;
import dev.singleinstance.testing.PgBouncer;
import dev.singleinstance.testing.SqlServer;
import dev.singleinstance.testing.TestApp;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A PostgreSQL that is alive, and keeps statements waiting. */
class StalledServerTest {

    private static final List<String> IMPATIENT = List.of("lock.command-timeout=500ms", "lock.ttl=2s");

    @AutoClose
    private final SqlServer server = SqlServer.start(SqlServer.Kind.POSTGRESQL);

    private final SqlInstances instances = new SqlInstances();
    private final String url = server.newDatabase();

    @AfterEach
    void stopInstances() {
        instances.close();
    }

    @Test
    void aSlowHistoryCostsNoLeaseThoughTheServerTakesNoNewConnection() throws Exception {
        execute(url, "CREATE ROLE shop LOGIN; GRANT ALL ON SCHEMA public TO shop");
        TestApp app = instances.app(url.replace("user=" + SqlServer.USER, "user=shop"), IMPATIENT);
        try (Lease lease = app.tryAcquire("a").orElseThrow();
                Connection migration = lock("single_instance_history")) {
            execute(url, "ALTER ROLE shop CONNECTION LIMIT 0");

            assertThat(app.bean(LockStore.class).appendHistory("job", "entry", 5))
                    .failsWithin(Duration.ofSeconds(5));

            await().during(Duration.ofMillis(2500)).until(lease::isHeld);
        }
    }

    @Test
    void statementsThatWereGivenUpDoNotFillTheServer() throws Exception {
        TestApp app = instances.app(url, IMPATIENT);
        StoreCalls calls = app.bean(StoreCalls.class);
        try (Connection migration = lock("single_instance_record")) {
            for (int i = 0; i < 12; i++) {
                assertThat(calls.readRecord("job")).failsWithin(Duration.ofSeconds(5));
            }

            assertThat(execute(url, "SELECT 1 FROM pg_locks WHERE NOT granted")).hasSizeBetween(1, 7);
        }
        await().ignoreExceptions().until(() -> calls.readRecord("job").join().isEmpty());
    }

    @Test
    void aKeyThatAnOpenTransactionHasInsertedHoldsUpNoOther() throws Exception {
        TestApp app = instances.app(url, List.of("lock.command-timeout=1m"));
        LockStore store = app.bean(LockStore.class);
        MemberStore.Listing never = new MemberStore.Listing(Optional.empty(), false, false);

        try (Connection open = DriverManager.getConnection(url)) {
            open.setAutoCommit(false);
            app.bean(JdbcStore.class)
                    .keysIn(open, IllegalStateException::new)
                    .orElseThrow()
                    .lock(JobId.key("remind", "a"));
            for (int i = 0; i < 4; i++) {
                assertThat(store.writeMember(JobId.key("remind", "a"), null, "text", never, false))
                        .succeedsWithin(Duration.ofSeconds(20))
                        .isEqualTo(false);
            }
        }
    }

    /** PgBouncer 1.18 can crash while it passes one on. */
    @Test
    void aStallSendsNoCancelRequest() throws Exception {
        try (PgBouncer bouncer = new PgBouncer(server)) {
            TestApp app = instances.app(bouncer.inFrontOf(url), List.of("lock.command-timeout=1s"));
            assertThat(app.isFree("a")).isTrue();

            server.freeze();
            for (int i = 0; i < 2; i++) {
                assertThatThrownBy(() -> app.tryAcquire("b")).isInstanceOf(LockStoreException.class);
            }
            server.thaw();

            await().ignoreException(LockStoreException.class).until(() -> app.isFree("c"));
            assertThat(bouncer.log()).doesNotContain("cancel");
            instances.close();
        }
    }

    private Connection lock(String table) throws SQLException {
        Connection connection = DriverManager.getConnection(url);
        connection.setAutoCommit(false);
        try (Statement statement = connection.createStatement()) {
            statement.execute("LOCK TABLE " + table);
        }
        return connection;
    }
}
