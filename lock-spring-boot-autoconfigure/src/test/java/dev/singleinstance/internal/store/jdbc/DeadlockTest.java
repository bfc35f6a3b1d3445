package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.testing.SqlServer.execute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.SqlServer;
import dev.singleinstance.testing.Threads;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** PostgreSQL looks for a deadlock only after a second, and every instance that wants those rows stands still until then. */
class DeadlockTest {

    /** In no order, as hashed ids are, and with row 100 ahead of row 1. */
    private static final String FILL = """
            INSERT INTO single_instance_lock
            SELECT int8send(i), 1, '', '', repeat('x', 900)::bytea, 9e18 FROM generate_series(1::bigint, 170) i
            ORDER BY md5(i::text) DESC;
            ANALYZE""";

    private final RowWrite update =
            RowWrite.update(LockRows.TABLE, "expires = ?", "version = ?", Session.Hint.BY_INDEX);

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "POSTGRESQL_18"})
    void aStatementLocksItsRowsInTheOrderOfTheirIdsWhereverTheyLie(SqlServer.Kind kind) throws Exception {
        try (SqlServer server = SqlServer.start(kind);
                SqlInstances instances = new SqlInstances()) {
            String url = server.newDatabase();
            instances.core(url);
            execute(url, FILL);
            // The plan that a statement keeps once it has run a few times.
            execute(url, "ALTER ROLE CURRENT_USER SET plan_cache_mode = force_generic_plan");
            try (Session session = new Session(DriverManager.getConnection(url), Duration.ofSeconds(10));
                    Connection rival = DriverManager.getConnection(url);
                    Statement statement = rival.createStatement()) {
                rival.setAutoCommit(false);
                statement.execute(lock(1));
                Future<List<Boolean>> written = Threads.start(() -> update.run(session, List.of(row(100), row(1))));
                await().until(() -> !execute(url, "SELECT 1 FROM pg_locks WHERE NOT granted")
                        .isEmpty());

                assertThatCode(() -> statement.execute(lock(100))).doesNotThrowAnyException();

                rival.rollback();
                assertThat(written.get()).containsExactly(true, true);
            }
        }
    }

    private static String lock(long id) {
        return "SELECT 1 FROM single_instance_lock WHERE id = int8send(" + id + ") FOR UPDATE NOWAIT";
    }

    private static List<Object> row(long id) {
        return List.of(1L, ByteBuffer.allocate(Long.BYTES).putLong(id).array(), 1L);
    }
}
