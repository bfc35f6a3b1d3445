package dev.singleinstance.steps;

import dev.singleinstance.testing.SqlServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;

/** Runs the contract on each database. */
class DatabasesTest {

    abstract static class OnAServer extends StepsContract {
        private final SqlServer.Kind kind;

        @AutoClose
        private SqlServer server;

        OnAServer(SqlServer.Kind kind) {
            this.kind = kind;
        }

        @Override
        String newDatabase() {
            if (server == null) {
                server = SqlServer.start(kind);
            }
            return server.newDatabase();
        }

        @Override
        String stepsUnderWay() {
            return kind == SqlServer.Kind.POSTGRESQL
                    ? "SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event = 'transactionid'"
                    : "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'INSERT %INTO %single%'";
        }
    }

    @Nested
    class OnPostgreSql extends OnAServer {
        OnPostgreSql() {
            super(SqlServer.Kind.POSTGRESQL);
        }
    }

    @Nested
    class OnMySql extends OnAServer {
        OnMySql() {
            super(SqlServer.Kind.MYSQL);
        }
    }

    @Nested
    class OnMariaDb extends OnAServer {
        OnMariaDb() {
            super(SqlServer.Kind.MARIADB);
        }
    }

    @Nested
    class OnH2 extends StepsContract {
        @Override
        String newDatabase() {
            return Billing.newH2();
        }

        @Override
        String stepsUnderWay() {
            return "SELECT COUNT(*) FROM information_schema.sessions WHERE executing_statement LIKE 'INSERT INTO %single%'";
        }
    }
}
