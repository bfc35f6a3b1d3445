package dev.singleinstance.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.alibaba.druid.pool.DruidDataSource;
import dev.singleinstance.Lease;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.SqlServer.Kind;
import dev.singleinstance.testing.TestApp;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** The driver options, pools, wrappers and modes that ordinary applications run with. */
class DriversAndPoolsTest {

    private static final String DBCP = "spring.datasource.type=" + BasicDataSource.class.getName();

    @AutoClose
    private static final SqlServers servers = new SqlServers();

    @AutoClose
    private final SqlInstances instances = new SqlInstances();

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL, preferQueryMode=simple",
        "POSTGRESQL, binaryTransfer=false&stringtype=unspecified&prepareThreshold=1&autosave=always&reWriteBatchedInserts=true",
        "MYSQL, useServerPrepStmts=true&useAffectedRows=true&rewriteBatchedStatements=true",
        "MARIADB, useServerPrepStmts=true"
    })
    void driverOptions(Kind kind, String options) throws Exception {
        String url = servers.get(kind).newDatabase() + "&" + options;
        Drill.on(instances.core(url), instances.core(url));
        TestApp app = instances.app(url, List.of(), Reminders.class);

        Reminders.runOn(app, 20);
        assertThat(app.bean(LockStore.class).hasWaves()).isEqualTo(kind.isPostgres());
    }

    @ParameterizedTest
    @ValueSource(strings = {"Oracle", "MSSQLServer", "DB2", "MySQL", "PostgreSQL;DATABASE_TO_LOWER=TRUE", "STRICT"})
    void modesOfH2(String mode) throws Exception {
        String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";MODE=" + mode;
        TestApp app = instances.app(url, List.of("spring.datasource.username="), Reminders.class);

        Reminders.runOn(app, 5);
        assertThat(app.tryAcquire("a").orElseThrow().fencingToken()).isPositive();
    }

    static class BehindAWall {
        @Bean
        DruidDataSource dataSource(Environment settings) throws SQLException {
            DruidDataSource pool = new DruidDataSource();
            pool.setUrl(settings.getProperty("spring.datasource.url"));
            pool.setFilters("stat,wall");
            return pool;
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL"})
    void druidsFirewall(Kind kind) throws Exception {
        String url = servers.get(kind).newDatabase();
        if (kind.isPostgres()) {
            // The firewall cannot read the DDL of a partial index, so the tables come from a migration.
            instances.core(url);
        }
        TestApp app = instances.app(url, List.of(), BehindAWall.class, Reminders.class);

        Reminders.runOn(app, 20);
        Drill.on(Core.on(app.bean(LockStore.class), instances.time, "drill"));
    }

    @Test
    void aSmallPoolLendsOneConnectionAndThatKeepsALeaseWhenTheRestAreTaken() throws Exception {
        TestApp app = instances.app(
                servers.get(Kind.MYSQL).newDatabase(),
                List.of(
                        DBCP,
                        "spring.datasource.dbcp2.max-total=4",
                        "spring.datasource.dbcp2.max-wait-millis=1000",
                        "lock.ttl=2s"),
                Reminders.class);
        DataSource pool = app.bean(DataSource.class);
        Reminders.runOn(app, 40);

        try (Lease lease = app.tryAcquire("a").orElseThrow();
                Connection first = pool.getConnection();
                Connection second = pool.getConnection();
                Connection third = pool.getConnection()) {
            assertThatThrownBy(pool::getConnection).isInstanceOf(SQLException.class);
            await().during(Duration.ofMillis(2500)).until(lease::isHeld);
        }
    }

    @Test
    void thousandsOfWorkersOnADatabaseWithoutWaves() throws Exception {
        Reminders.runOn(
                instances.app(servers.get(Kind.MYSQL).newDatabase(), List.of("lock.workers=2000"), Reminders.class),
                2002);
    }
}
