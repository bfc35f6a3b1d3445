package dev.singleinstance.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.SqlServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** PostgreSQL looks for a deadlock only after a second, so a statement for many rows must wait for none. */
class DeadlockTest {

    @Test
    void aLockWhoseRowIsLockedHoldsUpNoOther() throws Exception {
        try (SqlServer server = SqlServer.start(SqlServer.Kind.POSTGRESQL);
                SqlInstances instances = new SqlInstances()) {
            String url = server.newDatabase();
            LockStore store = instances.core(url).store();
            List<Claim> claims = IntStream.range(0, 50)
                    .mapToObj(i -> new Claim(LockRequest.exclusive("name-" + i), Duration.ofMinutes(1), "test"))
                    .toList();
            assertThat(claims).allMatch(claim -> store.acquire(claim).join());
            try (Connection rival = DriverManager.getConnection(url);
                    Statement statement = rival.createStatement()) {
                rival.setAutoCommit(false);
                statement.execute(
                        "SELECT 1 FROM single_instance_lock WHERE name IN ('name-0', 'name-1', 'name-2') FOR UPDATE");

                List<CompletableFuture<Boolean>> renewals =
                        claims.stream().map(store::renew).toList();

                renewals.stream()
                        .skip(3)
                        .forEach(renewal -> assertThat(renewal)
                                .succeedsWithin(Duration.ofSeconds(4))
                                .isEqualTo(true));
                assertThat(renewals.get(0)).isNotDone();
                rival.rollback();
                assertThat(renewals.get(0))
                        .succeedsWithin(Duration.ofSeconds(4))
                        .isEqualTo(true);
            }
        }
    }
}
