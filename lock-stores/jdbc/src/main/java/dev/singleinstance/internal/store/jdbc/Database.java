package dev.singleinstance.internal.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.sql.Tables;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The SQL store's way to its database. Locks have connections of their own, so that a slow table of records or histories
 * cannot stop a renewal. Of a pool that the application needs too, it keeps just one, so that jobs which use that pool up
 * keep their locks.
 */
final class Database {

    /** For locks, and as many again for the rest. */
    static final int CONNECTIONS = 2;

    /**
     * What is known once the database has been reached.
     *
     * @param place the catalog and schema that the store's connections are set to
     */
    record Reached(Dialect dialect, String place, Statements locks, Statements records) {}

    final Tables tables;

    private final ConnectionSource source;
    private final Timekeeper time;
    private final List<Connections> connections = new CopyOnWriteArrayList<>();
    private volatile @Nullable Reached reached;

    Database(ConnectionSource source, Tables tables, Timekeeper time) {
        this.source = source;
        this.tables = tables;
        this.time = time;
    }

    /** One thread at a time. */
    void reach(Duration timeout) {
        if (connections.isEmpty()) {
            ConnectionSource timed = new TimedSource(source, timeout, time);
            Function<String, Connections> own = name -> !source.isShared() && hasHikari()
                    ? new PrivatePool(name, CONNECTIONS, timed, timeout)
                    : new KeptConnection(timed, time);
            connections.addAll(List.of(
                    own.apply("lock-store-locks"),
                    source.isShared() ? new Connections.PerCall(source) : own.apply("lock-store-records")));
        }
        try {
            reached = connections.get(0).with(connection -> {
                Dialect dialect = SqlSchema.prepare(connection, tables, timeout);
                return new Reached(
                        dialect,
                        placeOf(connection),
                        new Statements(connections.get(0), dialect, tables, timeout),
                        new Statements(connections.get(1), dialect, tables, timeout));
            });
        } catch (SQLException e) {
            throw SqlErrors.outage(e);
        }
    }

    Optional<Reached> reached() {
        return Optional.ofNullable(reached);
    }

    Dialect dialect() {
        return requireNonNull(reached).dialect;
    }

    Statements locks() {
        return requireNonNull(reached).locks;
    }

    Statements records() {
        return requireNonNull(reached).records;
    }

    /** On other threads, since a driver can wait long for a silent server's goodbye. */
    void disconnect() {
        CompletableFuture.allOf(connections.stream()
                        .map(some -> CompletableFuture.runAsync(some::disconnect, time::offload))
                        .toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                .join();
    }

    static String placeOf(Connection connection) throws SQLException {
        return connection.getCatalog() + "." + connection.getSchema();
    }

    private static boolean hasHikari() {
        try {
            return Class.forName("com.zaxxer.hikari.HikariDataSource") != null;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }
}
