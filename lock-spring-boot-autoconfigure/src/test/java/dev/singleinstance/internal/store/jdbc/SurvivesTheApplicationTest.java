package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.testing.SqlServer.execute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.jdbc.SqlInstances.Setup;
import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.PgBouncer;
import dev.singleinstance.testing.SqlServer;
import dev.singleinstance.testing.SqlServer.Kind;
import dev.singleinstance.testing.TcpProxy;
import dev.singleinstance.testing.TestApp;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Whatever an application does with its pool, its transactions and its sessions, the locks work. */
class SurvivesTheApplicationTest {

    @AutoClose
    private static final SqlServers servers = new SqlServers();

    @AutoClose
    private final SqlInstances instances = new SqlInstances();

    @Test
    void aLeaseIsRenewedWhileThePoolIsExhaustedEvenOverANewConnection() throws SQLException {
        SqlServer server = servers.get(Kind.POSTGRESQL);
        String url = server.newDatabase();
        try (TcpProxy network = TcpProxy.to(server.port());
                TestApp app = instances.app(
                        SqlServer.through(url, network.port()),
                        List.of("spring.datasource.hikari.maximum-pool-size=1", "lock.ttl=1500ms"));
                Connection only = app.bean(DataSource.class).getConnection();
                Lease lease = app.tryAcquire("a").orElseThrow()) {
            assertThat(only.isValid(1)).isTrue();

            network.cut();
            network.heal();

            await().during(Duration.ofSeconds(2)).until(lease::isHeld);
            assertThat(instances.core(url).tryLock("a", 1000)).isEmpty();
            assertThat(app.isFree("b")).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL"})
    void aTransactionThatRollsBackUndoesNoGrantAndNoRelease(Kind kind) {
        String url = servers.get(kind).newDatabase();
        execute(url, "CREATE TABLE invoice (id INT)");
        TestApp app = instances.app(url, List.of("spring.datasource.hikari.auto-commit=false"));
        DataSource pool = app.bean(DataSource.class);
        Core rival = instances.core(url);
        Lease released = app.tryAcquire("released").orElseThrow();

        Lease taken = new TransactionTemplate(new JdbcTransactionManager(pool)).execute(transaction -> {
            new JdbcTemplate(pool).update("INSERT INTO invoice VALUES (1)");
            Lease lease = app.tryAcquire("taken").orElseThrow();
            released.close();
            assertThat(rival.tryLock("taken", 30_000))
                    .as("seen before the transaction ends")
                    .isEmpty();
            transaction.setRollbackOnly();
            return lease;
        });

        assertThat(execute(url, "SELECT id FROM invoice")).isEmpty();
        assertThat(taken.fencingToken()).isPositive();
        assertThat(rival.tryLock("taken", 30_000)).isEmpty();
        assertThat(rival.tryLock("released", 30_000)).isPresent();
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL"})
    void aFrozenInstanceHoldsNoRowLock(Kind kind, @TempDir Path dir) throws Exception {
        String url = servers.get(kind).newDatabase();
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        ChildProcess busy = ChildProcess.start(
                List.of(
                        java,
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx512m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Busy.class.getName(),
                        url),
                dir.resolve("busy.log"));
        try (Connection observer = DriverManager.getConnection(url);
                Statement statement = observer.createStatement()) {
            busy.awaitOutput(Busy.AT_WORK);
            observer.setAutoCommit(false);
            statement.setQueryTimeout(5);
            for (int i = 0; i < 25; i++) {
                busy.freeze();
                // This waits for every transaction that has written to the table, or locked a row of it.
                for (String table : SqlInstances.TABLES) {
                    statement.execute(
                            kind.isPostgres()
                                    ? "LOCK " + table + " IN EXCLUSIVE MODE"
                                    : "LOCK TABLES " + table + " WRITE");
                    statement.execute(kind.isPostgres() ? "ROLLBACK" : "UNLOCK TABLES");
                }
                busy.thaw();
            }
            assertThat(busy.isAlive()).as(busy.output()).isTrue();
        } finally {
            busy.kill();
        }
    }

    /** It ends at the first step that fails. */
    static final class Busy {
        static final String AT_WORK = "The instance is at work";

        public static void main(String[] args) throws Exception {
            Core core = new SqlInstances().core(args[0], connection -> connection.setAutoCommit(false));
            while (true) {
                Drill.on(core);
                System.out.println(AT_WORK);
            }
        }
    }

    @Test
    void worksBehindPgBouncerInTransactionMode() throws Exception {
        SqlServer server = servers.get(Kind.POSTGRESQL);
        try (PgBouncer bouncer = new PgBouncer(server)) {
            String url = bouncer.inFrontOf(server.newDatabase());

            Drill.on(instances.core(url), instances.core(url), instances.core(url));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL", "MARIADB"})
    void worksWithAutoCommitOffUnderAnyIsolation(Kind kind) throws Exception {
        String url = servers.get(kind).newDatabase();
        for (int level : List.of(
                Connection.TRANSACTION_READ_UNCOMMITTED,
                Connection.TRANSACTION_READ_COMMITTED,
                Connection.TRANSACTION_REPEATABLE_READ,
                Connection.TRANSACTION_SERIALIZABLE)) {
            Setup setup = connection -> {
                connection.setTransactionIsolation(level);
                connection.setAutoCommit(false);
            };

            Drill.on(instances.core(url, setup), instances.core(url, setup));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL", "MARIADB"})
    void instancesADayApartAgreeOnWhenALockExpires(Kind kind) {
        String url = servers.get(kind).newDatabase();
        LockStore east = instances
                .core(
                        url,
                        Setup.running(
                                kind.isPostgres() ? "SET TIME ZONE 'Pacific/Chatham'" : "SET time_zone = '+12:45'"))
                .store();
        LockStore west = instances
                .core(
                        url,
                        Setup.running(
                                kind.isPostgres() ? "SET TIME ZONE 'Pacific/Marquesas'" : "SET time_zone = '-09:30'"))
                .store();
        Duration ttl = Duration.ofSeconds(1);
        long start = System.nanoTime();
        Map<String, LockStore> rivals = Map.of("east", west, "west", east);

        assertThat(east.acquire(claim("east", ttl)).join()).isTrue();
        assertThat(west.acquire(claim("west", ttl)).join()).isTrue();

        rivals.forEach((name, rival) -> assertThat(rival.inspect(name).join().holders())
                .singleElement()
                .satisfies(holder -> assertThat(holder.timeLeft()).isBetween(Duration.ZERO, ttl)));
        rivals.forEach((name, rival) -> {
            await().until(() -> rival.acquire(claim(name, ttl)).join());
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(ttl.minusMillis(1));
        });
    }

    private static Claim claim(String name, Duration ttl) {
        return new Claim(LockRequest.exclusive(name), ttl, "instance");
    }
}
