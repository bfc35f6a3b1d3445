package dev.singleinstance.contract;

import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.sql.SchemaMode;
import dev.singleinstance.internal.sql.Tables;
import dev.singleinstance.internal.store.jdbc.JdbcStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.SqlServer;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Nested;

class SqlContractTest {

    abstract static class OnSql extends StoreContract {

        abstract String url();

        @Override
        Supplier<Core> startStore() {
            String url = url();
            SystemTimekeeper time = untilTheEnd(new SystemTimekeeper());
            return () -> {
                JdbcStore store = new JdbcStore(
                        () -> DriverManager.getConnection(url),
                        "lock:",
                        new Tables(SchemaMode.ALWAYS),
                        Duration.ofSeconds(2),
                        time);
                store.verify();
                return untilTheEnd(Core.on(store, time, "sql"));
            };
        }

        String on(SqlServer.Kind kind) {
            return untilTheEnd(SqlServer.start(kind)).newDatabase();
        }
    }

    @Nested
    class H2 extends OnSql {
        @Override
        String url() {
            return "jdbc:h2:mem:" + UUID.randomUUID();
        }
    }

    @Nested
    class Postgres15 extends OnSql {
        @Override
        String url() {
            return on(SqlServer.Kind.POSTGRESQL);
        }
    }

    @Nested
    class Postgres18 extends OnSql {
        @Override
        String url() {
            return on(SqlServer.Kind.POSTGRESQL_18);
        }
    }

    @Nested
    class MySql extends OnSql {
        @Override
        String url() {
            return on(SqlServer.Kind.MYSQL);
        }
    }

    @Nested
    class MariaDb extends OnSql {
        @Override
        String url() {
            return on(SqlServer.Kind.MARIADB);
        }
    }
}
