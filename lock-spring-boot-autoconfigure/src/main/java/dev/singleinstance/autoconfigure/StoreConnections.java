package dev.singleinstance.autoconfigure;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.store.jdbc.ConnectionSource;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.util.ClassUtils;

/**
 * Opens the SQL store's connections as the application's pool would, but past that pool, so that a job which drains it
 * cannot starve its own renewal. The pool is read anew each time, since its password or its target can change.
 */
final class StoreConnections implements ConnectionSource {

    // By name, since each is optional.
    static final String HIKARI = "com.zaxxer.hikari.HikariDataSource";
    static final String TOMCAT = "org.apache.tomcat.jdbc.pool.DataSourceProxy";
    static final String ROUTING = "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource";
    static final String SINGLE = "org.springframework.jdbc.datasource.SingleConnectionDataSource";
    static final String UNPOOLED = "org.springframework.jdbc.datasource.AbstractDriverBasedDataSource";

    private static final Pattern DRIVERS_OWN =
            Pattern.compile("(org\\.postgresql|com\\.mysql|org\\.mariadb|org\\.h2)\\.(?!.*Pool).*");
    private static final Pattern URL_WITH_PASSWORD = Pattern.compile("(?i)password\\d?=|//[^/\\s]*:\\S*@");
    private static final Log log = LogFactory.getLog(StoreConnections.class);

    private final String name;
    private final DataSource source;
    private final Duration timeout;
    private final boolean shared;

    /** Throws {@link SetupException} for a data source that cannot hold locks. */
    StoreConnections(String name, DataSource source, Duration timeout) {
        this.name = name;
        this.source = source;
        this.timeout = timeout;
        PoolSettings pool = checkedPool();
        this.shared = pool == null
                && find(source, UNPOOLED) == null
                && !DRIVERS_OWN.matcher(source.getClass().getName()).matches();
        if (shared) {
            log.warn(
                    "The lock store borrows its connections from the DataSource " + quote(name)
                            + ", whose settings it cannot read. "
                            + "It keeps one for locks. While that pool has no other to spare, no job starts. Set lock.jdbc.data-source to a Hikari pool.");
        }
        if (pool != null && String.valueOf(pool.url()).startsWith("jdbc:h2:mem:")) {
            startPool();
        }
    }

    @Override
    public boolean isShared() {
        return shared;
    }

    @Override
    public Connection open() throws SQLException {
        try {
            PoolSettings pool = checkedPool();
            return pool == null ? borrow() : pool.connect(timeout);
        } catch (SQLException | RuntimeException e) {
            // Drivers quote a URL that they cannot read.
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                if (URL_WITH_PASSWORD
                        .matcher(String.valueOf(cause.getMessage()))
                        .find()) {
                    throw new SQLException(
                            "The driver refuses the URL of the DataSource " + quote(name)
                                    + ". Its message is left out, because it shows a password",
                            "08001");
                }
            }
            throw e;
        }
    }

    /** Null if the data source is no pool whose settings can be read. */
    private @Nullable PoolSettings checkedPool() {
        refuseShared(source);
        DataSource hikari = find(source, HIKARI);
        DataSource tomcat = find(source, TOMCAT);
        PoolSettings pool = hikari != null
                ? PoolSettings.Hikari.of(hikari)
                : tomcat != null ? PoolSettings.Tomcat.of(tomcat) : null;
        if (pool != null && pool.readOnly()) {
            throw refusal("is read-only");
        }
        if (pool != null && pool.underlying() != null) {
            refuseShared(pool.underlying());
        }
        return pool;
    }

    private void refuseShared(DataSource candidate) {
        if (find(candidate, ROUTING) != null) {
            throw refusal("routes to several databases, and each would grant the same lock");
        }
        if (find(candidate, SINGLE) != null) {
            throw refusal("has a single connection, which would put locks inside the application's transactions");
        }
    }

    private SetupException refusal(String reason) {
        return new SetupException(
                "Locks cannot use the DataSource " + quote(name) + ", which " + reason + ".",
                "Set lock.jdbc.data-source to the name of a DataSource bean that opens connections to one writable database.");
    }

    /** An H2 in memory ends with its last connection, and the store closes its own when it stops. */
    private void startPool() {
        try {
            source.getConnection().close();
        } catch (SQLException e) {
            // The store meets the same failure, and reports it.
        }
    }

    /** Not every pool undoes what the store changes, so closing does. */
    private Connection borrow() throws SQLException {
        Connection borrowed = source.getConnection();
        boolean autoCommit;
        int networkTimeout;
        try {
            autoCommit = borrowed.getAutoCommit();
            networkTimeout = borrowed.getNetworkTimeout();

        } catch (SQLException | RuntimeException e) {
            borrowed.close();
            throw e;
        }
        return (Connection) Proxy.newProxyInstance(
                Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("close")) {
                        try (borrowed) {
                            if (!borrowed.isClosed()) {

                                borrowed.setAutoCommit(autoCommit);
                                borrowed.setNetworkTimeout(Runnable::run, networkTimeout);
                            }
                        }
                        return null;
                    }
                    try {
                        return method.invoke(borrowed, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                    }
                });
    }

    /** Looks through Spring's delegates and proxies, and then through any wrapper that follows JDBC's rules. */
    private static @Nullable DataSource find(DataSource source, String className) {
        ClassLoader loader = StoreConnections.class.getClassLoader();
        if (!ClassUtils.isPresent(className, loader)) {
            return null;
        }
        Class<?> type = ClassUtils.resolveClassName(className, loader);
        Object found = DataSourceUnwrapper.unwrap(source, type);
        try {
            return (DataSource) (found == null && source.isWrapperFor(type) ? source.unwrap(type) : found);
        } catch (SQLException | RuntimeException e) {
            return null;
        }
    }
}
