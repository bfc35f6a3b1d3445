package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.internal.sql.SchemaMode;
import dev.singleinstance.internal.sql.Tables;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.FreezableTime;
import dev.singleinstance.testing.TestApp;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;

/** Starts instances on a database, and stops them all at the end. */
final class SqlInstances implements AutoCloseable {

    static final List<String> TABLES =
            List.of("single_instance_lock", "single_instance_record", "single_instance_history");

    /** What a pool does to each connection before it hands it out. */
    interface Setup {
        void apply(Connection connection) throws SQLException;

        static Setup running(String sql) {
            return connection -> {
                try (Statement statement = connection.createStatement()) {
                    statement.execute(sql);
                }
            };
        }
    }

    @ImportAutoConfiguration(DataSourceAutoConfiguration.class)
    static class OnSql {}

    /** Of the instances without Spring. */
    final FreezableTime time = new FreezableTime();

    private final Deque<Runnable> stops = new ConcurrentLinkedDeque<>();

    /** A Boot application with the usual pool. Each property is {@code name=value}. */
    TestApp app(String url, List<String> properties, Class<?>... beans) {
        TestApp app = new TestApp()
                .with("lock.store=jdbc", "lock.jdbc.initialize-schema=always", "spring.datasource.url=" + url);
        stops.push(app::close);
        return app.with(properties.toArray(String[]::new))
                .start(Stream.concat(Stream.of(OnSql.class), Stream.of(beans)).toArray(Class<?>[]::new));
    }

    Core core(String url) {
        return core(url, connection -> {});
    }

    Core core(String url, Setup setup) {
        return core(url, SchemaMode.ALWAYS, setup);
    }

    /** Without Spring, so that the store surely gets connections that were set up in this way. */
    Core core(String url, SchemaMode mode, Setup setup) {
        JdbcStore store = new JdbcStore(
                () -> {
                    Connection connection = DriverManager.getConnection(url);
                    setup.apply(connection);
                    return connection;
                },
                "lock:",
                new Tables(mode),
                Duration.ofSeconds(5),
                time);
        Core core = Core.on(store, time, "instance-" + stops.size());
        stops.push(core::close);
        store.verify();
        return core;
    }

    @Override
    public void close() {
        stops.forEach(Runnable::run);
        time.close();
    }
}
