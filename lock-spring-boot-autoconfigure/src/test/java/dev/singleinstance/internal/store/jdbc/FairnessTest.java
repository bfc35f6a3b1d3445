package dev.singleinstance.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.sql.SchemaMode;
import dev.singleinstance.internal.sql.Tables;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.testing.SqlServer;
import dev.singleinstance.testing.TcpProxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** No traffic on the database keeps a holder from renewing. */
class FairnessTest {

    @AutoClose
    private static final SqlServer server = SqlServer.start(SqlServer.Kind.POSTGRESQL);

    @AutoClose
    private final SystemTimekeeper time = new SystemTimekeeper();

    private final String url = server.newDatabase();

    @Test
    void aDistantInstanceWritesALockThatANearOneKeepsChanging() throws Exception {
        AtomicBoolean over = new AtomicBoolean();
        try (TcpProxy network = TcpProxy.to(server.port());
                JdbcStore near = storeAt(url);
                JdbcStore distant = storeAt(url.replace(":" + server.port(), ":" + network.port()))) {
            Claim holder = claim(LockRequest.shared("hot"));
            assertThat(distant.acquire(holder).join()).isTrue();
            network.delay(Duration.ofMillis(3), Duration.ofMillis(3));
            Claim rival = claim(LockRequest.shared("hot"));
            assertThat(near.acquire(rival).join()).isTrue();
            for (int i = 0; i < 4; i++) {
                keepRenewing(near, rival, over);
            }

            for (int i = 0; i < 10; i++) {
                assertThat(distant.renew(holder))
                        .succeedsWithin(Duration.ofSeconds(3))
                        .isEqualTo(true);
            }
        } finally {
            over.set(true);
        }
    }

    @Test
    void aLockedTableOfRecordsStopsNoRenewal() throws Exception {
        try (JdbcStore store = storeAt(url);
                Connection migration = DriverManager.getConnection(url);
                Statement statement = migration.createStatement()) {
            Claim holder = claim(LockRequest.exclusive("held"));
            assertThat(store.acquire(holder).join()).isTrue();
            migration.setAutoCommit(false);
            statement.execute("LOCK TABLE single_instance_record");
            List<CompletableFuture<?>> stuck = IntStream.range(0, 8)
                    .<CompletableFuture<?>>mapToObj(i -> store.listKeys("job", false, "", 1))
                    .toList();
            await().until(() -> {
                try (ResultSet waiting = statement.executeQuery("SELECT count(*) FROM pg_locks WHERE NOT granted")) {
                    return waiting.next() && waiting.getInt(1) >= Database.CONNECTIONS;
                }
            });

            assertThat(store.renew(holder))
                    .succeedsWithin(Duration.ofSeconds(5))
                    .isEqualTo(true);
            assertThat(stuck).noneMatch(CompletableFuture::isDone);
            migration.rollback();
        }
    }

    private static void keepRenewing(JdbcStore store, Claim claim, AtomicBoolean over) {
        if (!over.get()) {
            var unused = store.renew(claim).thenRun(() -> keepRenewing(store, claim, over));
        }
    }

    private JdbcStore storeAt(String address) {
        JdbcStore store = new JdbcStore(
                () -> DriverManager.getConnection(address),
                "lock:",
                new Tables(SchemaMode.ALWAYS),
                Duration.ofSeconds(30),
                time);
        store.verify();
        return store;
    }

    private static Claim claim(LockRequest request) {
        return new Claim(request, Duration.ofMinutes(1), "test");
    }
}
