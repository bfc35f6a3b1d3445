package dev.singleinstance.autoconfigure;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import com.zaxxer.hikari.util.PropertyElf;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Objects;
import java.util.Properties;
import javax.sql.DataSource;
import org.apache.tomcat.jdbc.pool.DataSourceProxy;
import org.apache.tomcat.jdbc.pool.PoolConfiguration;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * How a pool opens a connection. Boot's {@code DataSourceBuilder.derivedFrom} would not do: it drops the driver's
 * properties, which may ask for TLS, and whatever chooses the schema.
 *
 * @param underlying what the pool connects through, in place of a URL
 */
record PoolSettings(
        @Nullable DataSource underlying,
        @Nullable String url,
        @Nullable String driver,
        Properties properties,
        @Nullable String user,
        @Nullable String password,
        @Nullable String catalog,
        @Nullable String schema,
        @Nullable String initSql,
        boolean readOnly) {

    Connection connect(Duration timeout) throws SQLException {
        Connection connection = underlying == null
                ? throughDriver(timeout)
                : user == null ? underlying.getConnection() : underlying.getConnection(user, password);
        try {
            connection.setNetworkTimeout(Runnable::run, seconds(timeout) * 1000);
            if (StringUtils.hasText(catalog)) {
                connection.setCatalog(catalog);
            }
            if (StringUtils.hasText(schema)) {
                connection.setSchema(schema);
            }
            if (StringUtils.hasText(initSql)) {
                try (Statement statement = connection.createStatement()) {
                    statement.execute(initSql);
                }
            }
            return connection;
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    @Override
    public String toString() {
        return "the settings of a pool";
    }

    private Connection throughDriver(Duration timeout) throws SQLException {
        String address = Objects.requireNonNull(url);
        Properties all = new Properties();
        properties.forEach((key, value) -> all.setProperty(key.toString(), value.toString()));
        if (user != null) {
            all.setProperty("user", user);
        }
        if (password != null) {
            all.setProperty("password", password);
        }
        // Without these, a server that accepts the socket and then says nothing holds the login for ever.
        // A wrapping driver, such as AWS's, reads them in other units, and gets none.
        int unitsPerSecond =
                address.startsWith("jdbc:postgresql:") ? 1 : address.matches("jdbc:(mysql|mariadb)[:+].*") ? 1000 : 0;
        if (unitsPerSecond > 0) {
            all.putIfAbsent("connectTimeout", Integer.toString(seconds(timeout) * unitsPerSecond));
            all.putIfAbsent("socketTimeout", Integer.toString(seconds(timeout) * unitsPerSecond));
        }
        Driver chosen =
                StringUtils.hasText(driver) ? instantiate(driver, Driver.class) : DriverManager.getDriver(address);
        Connection connection = chosen.connect(address, all);
        if (connection == null) {
            throw new SQLException(chosen.getClass().getName() + " does not accept the data source's URL", "08001");
        }
        return connection;
    }

    /** Rounded up, and at most a day. */
    private static int seconds(Duration timeout) {
        return (int) Math.min(timeout.plusMillis(999).toSeconds(), 86_400);
    }

    private static <T> T instantiate(String className, Class<T> type) {
        return BeanUtils.instantiateClass(
                ClassUtils.resolveClassName(className, PoolSettings.class.getClassLoader()), type);
    }

    /** A class of its own, as is the next, so that only the pool that is present is loaded. */
    static final class Hikari {

        /** New in Hikari 6. */
        private static final boolean HAS_CREDENTIALS = ClassUtils.hasMethod(HikariDataSource.class, "getCredentials");

        private Hikari() {}

        static @Nullable PoolSettings of(DataSource source) {
            HikariDataSource pool = (HikariDataSource) source;
            DataSource underlying = pool.getDataSource();
            if (underlying == null && StringUtils.hasText(pool.getDataSourceClassName())) {
                underlying = instantiate(pool.getDataSourceClassName(), DataSource.class);
                PropertyElf.setTargetFromProperties(underlying, pool.getDataSourceProperties());
            }
            if (underlying == null && !StringUtils.hasText(pool.getJdbcUrl())) {
                return null;
            }
            Login login = HAS_CREDENTIALS ? Login.of(pool) : new Login(pool.getUsername(), pool.getPassword());
            return new PoolSettings(
                    underlying,
                    pool.getJdbcUrl(),
                    pool.getDriverClassName(),
                    pool.getDataSourceProperties(),
                    login.user,
                    login.password,
                    pool.getCatalog(),
                    pool.getSchema(),
                    pool.getConnectionInitSql(),
                    pool.isReadOnly());
        }
    }

    private record Login(@Nullable String user, @Nullable String password) {

        /** In Hikari's own order. The provider is new in its version 7. */
        static Login of(HikariDataSource pool) {
            Credentials current = ClassUtils.hasMethod(HikariDataSource.class, "getCredentialsProvider")
                            && pool.getCredentialsProvider() != null
                    ? pool.getCredentialsProvider().getCredentials()
                    : Boolean.getBoolean("com.zaxxer.hikari.legacy.supportUserPassDataSourceOverride")
                            ? Credentials.of(pool.getUsername(), pool.getPassword())
                            : pool.getCredentials();
            return new Login(current.getUsername(), current.getPassword());
        }

        @Override
        public String toString() {
            return "a login";
        }
    }

    static final class Tomcat {

        private Tomcat() {}

        static @Nullable PoolSettings of(DataSource source) {
            PoolConfiguration pool = ((DataSourceProxy) source).getPoolProperties();
            if (pool.getUrl() == null || pool.getDataSource() != null || pool.getDataSourceJNDI() != null) {
                return null;
            }
            return new PoolSettings(
                    null,
                    pool.getUrl(),
                    pool.getDriverClassName(),
                    pool.getDbProperties(),
                    pool.getUsername(),
                    pool.getPassword(),
                    pool.getDefaultCatalog(),
                    null,
                    pool.getInitSQL(),
                    Boolean.TRUE.equals(pool.getDefaultReadOnly()));
        }
    }
}
