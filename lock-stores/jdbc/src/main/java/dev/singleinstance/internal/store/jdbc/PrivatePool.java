package dev.singleinstance.internal.store.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.pool.HikariPool;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A Hikari pool that only the store uses. It keeps what it has opened, since a full server would not give that again. */
final class PrivatePool implements Connections {

    /** Hikari's least. */
    private static final long SHORTEST_CHECK_MILLIS = 250;

    private static final long BETWEEN_LOOKS_MILLIS = 20;

    private static final long BETWEEN_ATTEMPTS_NANOS = Duration.ofMillis(100).toNanos();

    private final String name;
    private final int size;
    private final ConnectionSource source;
    private final Duration timeout;
    private final AtomicInteger waiting = new AtomicInteger();
    /** Hikari can lose a connection when it runs out of memory, and would count that as in use for ever. */
    private final AtomicBoolean spoilt = new AtomicBoolean();

    private volatile @Nullable SQLException lastFailure;
    private @Nullable HikariPool pool;

    PrivatePool(String name, int size, ConnectionSource source, Duration timeout) {
        this.name = name;
        this.size = size;
        this.source = source;
        this.timeout = timeout;
    }

    @Override
    public <T> T with(Work<T> work) throws SQLException {
        if (spoilt.compareAndSet(true, false)) {
            disconnect();
        }
        HikariPool hikari = pool();
        try (Connection connection = take(hikari)) {
            try {
                return work.on(connection);
            } catch (SQLException e) {
                if (SqlErrors.spoilsConnection(e)) {
                    hikari.evictConnection(connection);
                }
                throw e;
            }
        } catch (VirtualMachineError exhausted) {
            spoilt.set(true);
            throw exhausted;
        }
    }

    @Override
    public void disconnect() {
        HikariPool old;
        synchronized (this) {
            old = pool;
            pool = null;
        }
        try {
            if (old != null) {
                old.shutdown();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** A server that turns every connection away is reported early and in its own words, not as a time-out. */
    private Connection take(HikariPool hikari) throws SQLException {
        long deadline = System.nanoTime() + timeout.toNanos();
        SQLException before = lastFailure;
        waiting.incrementAndGet();
        try {
            while (true) {
                try {
                    return hikari.getConnection(BETWEEN_LOOKS_MILLIS);
                } catch (SQLTransientConnectionException none) {
                    SQLException why = lastFailure;
                    if (System.nanoTime() - deadline >= 0
                            || (why != null && !why.equals(before) && hikari.getTotalConnections() == 0)) {
                        throw why == null ? none : why;
                    }
                }
            }
        } finally {
            waiting.decrementAndGet();
        }
    }

    private synchronized HikariPool pool() {
        if (pool == null) {
            HikariConfig config = new HikariConfig();
            config.setPoolName(name);
            config.setDataSource(new Opener());
            // Never opened. The word makes Hikari set network time-outs on the calling thread, which MySQL's driver
            // needs.
            config.setJdbcUrl("mysql");
            config.setMaximumPoolSize(size);
            config.setMinimumIdle(0);
            config.setIdleTimeout(0);
            config.setMaxLifetime(0);
            config.setKeepaliveTime(Duration.ofMinutes(1).toMillis());
            config.setInitializationFailTimeout(-1);
            // A driver's own check takes whole seconds, which a short ttl does not have.
            config.setConnectionTestQuery("SELECT 1");
            config.setValidationTimeout(Math.max(SHORTEST_CHECK_MILLIS, timeout.toMillis() / 4));
            config.validate();
            pool = new HikariPool(config);
        }
        return pool;
    }

    /** Keeps trying while a call waits. Hikari would back off for up to 5 s, which a lease may not have after an outage. */
    private final class Opener implements DataSource {
        @Override
        public Connection getConnection() throws SQLException {
            while (true) {
                try {
                    Connection connection = source.open();
                    lastFailure = null;
                    return connection;
                } catch (SQLException e) {
                    lastFailure = e;
                    LockSupport.parkNanos(BETWEEN_ATTEMPTS_NANOS);
                    if (waiting.get() == 0 || Thread.currentThread().isInterrupted()) {
                        throw e;
                    }
                }
            }
        }

        @Override
        public Connection getConnection(String user, String password) throws SQLException {
            return getConnection();
        }

        /** Also how long closing the pool waits for an attempt to connect. */
        @Override
        public int getLoginTimeout() {
            return 1;
        }

        @Override
        public void setLoginTimeout(int seconds) {}

        @Override
        public @Nullable PrintWriter getLogWriter() {
            return null;
        }

        @Override
        public void setLogWriter(PrintWriter out) {}

        @Override
        public Logger getParentLogger() {
            return Logger.getGlobal();
        }

        @Override
        public <T> T unwrap(Class<T> type) {
            return type.cast(this);
        }

        @Override
        public boolean isWrapperFor(Class<?> type) {
            return false;
        }
    }
}
