package dev.singleinstance.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.SqlServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Properties;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.ds.PGSimpleDataSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.HotSwappableTargetSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.IsolationLevelDataSourceRouter;

@ExtendWith(OutputCaptureExtension.class)
class StoreConnectionsTest {

    private static final String SESSION =
            "SELECT concat_ws(' ', current_user, current_setting('application_name'), current_schema(), current_setting('lock_timeout'))";

    @AutoClose
    private static SqlServer server;

    /** It names no user. */
    private static String url;

    @AutoClose
    private final HikariDataSource pool = hikari(url);

    @BeforeAll
    static void startServer() {
        server = SqlServer.start(SqlServer.Kind.POSTGRESQL);
        String asRoot = server.newDatabase();
        SqlServer.execute(asRoot, "CREATE SCHEMA shop; CREATE ROLE rotated LOGIN; CREATE ROLE provided LOGIN");
        url = asRoot.substring(0, asRoot.indexOf('?'));
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "delegates", "proxy", "underlying", "class name"})
    void anExhaustedHikariLendsItsSettingsAndNoConnection(String form, CapturedOutput output) throws SQLException {
        pool.addDataSourceProperty("ApplicationName", "billing");
        pool.setSchema("shop");
        pool.setConnectionInitSql("SET lock_timeout = '7s'");
        DataSource source = pool;
        switch (form) {
            case "delegates" -> source = new TransactionAwareDataSourceProxy(new LazyConnectionDataSourceProxy(pool));
            case "proxy" -> source = ProxyFactory.getProxy(DataSource.class, new HotSwappableTargetSource(pool));
            case "underlying" -> {
                pool.setJdbcUrl(null);
                pool.setDataSource(new DriverManagerDataSource(url + "?ApplicationName=billing"));
            }
            case "class name" -> {
                pool.setJdbcUrl(null);
                pool.setDataSourceClassName(PGSimpleDataSource.class.getName());
                pool.getDataSourceProperties().clear();
                pool.addDataSourceProperty("url", url + "?ApplicationName=billing");
            }
            default -> {}
        }

        try (Connection onlyOne = pool.getConnection()) {
            assertThat(ask(connections(source), SESSION)).isEqualTo("root billing shop 7s");
        }
        assertThat(output).doesNotContain("borrows");
    }

    @Test
    void soDoesTomcatsPool() throws SQLException {
        var tomcat = new org.apache.tomcat.jdbc.pool.DataSource();
        tomcat.setUrl(url);
        tomcat.setDriverClassName("org.postgresql.Driver");
        tomcat.setUsername(SqlServer.USER);
        tomcat.setConnectionProperties("ApplicationName=billing;currentSchema=shop");
        tomcat.setInitSQL("SET lock_timeout = '7s'");
        tomcat.setInitialSize(1);
        tomcat.setMaxActive(1);
        tomcat.setMaxWait(250);

        try (Connection onlyOne = tomcat.getConnection()) {
            assertThat(ask(connections(new DelegatingDataSource(tomcat)), SESSION))
                    .isEqualTo("root billing shop 7s");
        } finally {
            tomcat.close();
        }
    }

    @Test
    void eachConnectionHasTheCredentialsOfTheMoment() throws SQLException {
        StoreConnections connections = connections(pool);
        assertThat(ask(connections, "SELECT current_user")).isEqualTo("root");

        pool.setUsername("rotated");
        assertThat(ask(connections, "SELECT current_user")).isEqualTo("rotated");

        pool.setCredentialsProvider(() -> Credentials.of("provided", "any"));
        assertThat(ask(connections, "SELECT current_user")).isEqualTo("provided");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBorrowedConnectionGoesBackAsItCame(boolean h2, CapturedOutput output) throws SQLException {
        // Like a pool that resets nothing, behind a wrapper that hides it.
        SingleConnectionDataSource kept =
                new SingleConnectionDataSource(h2 ? "jdbc:h2:mem:" : url, SqlServer.USER, "", true);
        kept.setAutoCommit(false);
        DataSource opaque = new AbstractDataSource() {
            @Override
            public Connection getConnection() throws SQLException {
                return kept.getConnection();
            }

            @Override
            public Connection getConnection(String user, String password) {
                throw new UnsupportedOperationException();
            }
        };
        try (kept) {
            try (Connection borrowed = connections(opaque).open()) {
                borrowed.setAutoCommit(true);

                borrowed.setNetworkTimeout(Runnable::run, 1234);
            }

            assertThat(kept.getConnection().getAutoCommit()).isFalse();
            assertThat(kept.getConnection().getNetworkTimeout()).isZero();

            assertThat(output)
                    .contains("borrows its connections from the DataSource 'orders'", "lock.jdbc.data-source");
        }
    }

    @Test
    void aDataSourceWithoutAPoolNeedsNoWarning(CapturedOutput output) throws SQLException {
        assertThat(ask(connections(new DriverManagerDataSource(url, SqlServer.USER, "")), "SELECT current_user"))
                .isEqualTo("root");
        assertThat(output).doesNotContain("borrows");
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql://%s/shop?sslmode=disable", "mysql://%s/shop", "mariadb://%s/shop"})
    void aSilentServerEndsTheLogin(String address) throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 8, InetAddress.getLoopbackAddress())) {
            pool.setJdbcUrl("jdbc:" + address.formatted(RedisServer.HOST + ":" + silent.getLocalPort()));

            assertTimeoutPreemptively(
                    Duration.ofSeconds(10),
                    () -> assertThatThrownBy(connections(pool)::open)
                            .isInstanceOf(SQLException.class)
                            .hasRootCauseInstanceOf(SocketTimeoutException.class));
        }
    }

    /** Keeps what it is given, and opens an H2. */
    public static class RecordingDriver extends org.h2.Driver {
        static final Properties GIVEN = new Properties();

        @Override
        public Connection connect(String address, Properties properties) throws SQLException {
            GIVEN.clear();
            GIVEN.putAll(properties);
            return super.connect("jdbc:h2:mem:", new Properties());
        }
    }

    @ParameterizedTest
    @CsvSource({"postgresql, 1", "mysql, 1000", "aws-wrapper:postgresql,", "p6spy:mysql,"})
    void timeOutsGoOnlyToADriverWhoseUnitIsKnownAndLeaveTheUsersAlone(String scheme, @Nullable String ours)
            throws SQLException {
        pool.setDriverClassName(RecordingDriver.class.getName());
        pool.setJdbcUrl("jdbc:" + scheme + "://nowhere/shop");
        pool.addDataSourceProperty("socketTimeout", "77");

        connections(pool).open().close();

        assertThat(RecordingDriver.GIVEN.get("connectTimeout")).isEqualTo(ours);
        assertThat(RecordingDriver.GIVEN.get("socketTimeout")).isEqualTo("77");
    }

    @Test
    void aUrlThatTheDriverQuotesKeepsItsPassword() {
        pool.setDriverClassName("org.postgresql.Driver");
        pool.setJdbcUrl("jdbc:postgresql://" + RedisServer.HOST + ":no-port/shop?password=hunter2");

        Throwable failure = catchThrowable(connections(pool)::open);

        assertThat(failure)
                .hasMessageContaining("'orders'")
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
    }

    @Test
    void aDataSourceThatCannotHoldLocksIsRefused() {
        var router = new IsolationLevelDataSourceRouter();
        assertRefused(router, "routes");
        assertRefused(new LazyConnectionDataSourceProxy(router), "routes");
        assertRefused(new SingleConnectionDataSource(url, true), "single connection");

        pool.setReadOnly(true);
        assertRefused(pool, "read-only");

        pool.setReadOnly(false);
        pool.setDataSource(router);
        assertRefused(pool, "routes");
    }

    private static void assertRefused(DataSource source, String reason) {
        assertThatThrownBy(() -> connections(source))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("'orders'", reason, "lock.jdbc.data-source");
    }

    private static StoreConnections connections(DataSource source) {
        return new StoreConnections("orders", source, Duration.ofSeconds(1));
    }

    private static HikariDataSource hikari(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setUsername(SqlServer.USER);
        pool.setMaximumPoolSize(1);
        pool.setConnectionTimeout(1000);
        return pool;
    }

    private static String ask(StoreConnections connections, String sql) throws SQLException {
        try (Connection connection = connections.open();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            rows.next();
            return rows.getString(1);
        }
    }
}
