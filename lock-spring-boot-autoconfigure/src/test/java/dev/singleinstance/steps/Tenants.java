package dev.singleinstance.steps;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.jdbc.datasource.AbstractDataSource;

/** Leads to the tenant that this thread serves, and nowhere without one. */
final class Tenants extends AbstractDataSource implements AutoCloseable {

    /** @param schema empty for a tenant that has the database to itself */
    record Tenant(String url, String schema) {}

    private static final ThreadLocal<Tenant> CURRENT = new ThreadLocal<>();

    private final Map<String, HikariDataSource> pools = new ConcurrentHashMap<>();

    static <T> T in(Tenant tenant, Supplier<T> action) {
        CURRENT.set(tenant);
        try {
            return action.get();
        } finally {
            CURRENT.remove();
        }
    }

    static void as(Tenant tenant, Runnable action) {
        in(tenant, () -> {
            action.run();
            return true;
        });
    }

    @Override
    public Connection getConnection() throws SQLException {
        Tenant tenant = CURRENT.get();
        if (tenant == null) {
            throw new SQLException("This thread serves no tenant");
        }
        Connection connection = pools.computeIfAbsent(tenant.url, Tenants::pool).getConnection();
        if (!tenant.schema.isEmpty()) {
            if (tenant.url.matches("jdbc:(mysql|mariadb):.*")) {
                connection.setCatalog(tenant.schema);
            } else {
                connection.setSchema(tenant.schema);
            }
        }
        return connection;
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        return getConnection();
    }

    @Override
    public void close() {
        pools.values().forEach(HikariDataSource::close);
    }

    private static HikariDataSource pool(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        if (url.contains(":h2:")) {
            pool.setUsername("sa");
        }
        pool.setMinimumIdle(0);
        return pool;
    }
}
