package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.SqlServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;

/** How much PostgreSQL's tables grow with each run of a key, while an open snapshot keeps every old row. */
final class TableGrowth {

    private static final int KEYS = 5000;
    private static final String SIZE =
            "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname LIKE 'single_instance%'";

    private TableGrowth() {}

    static void run(String url) throws Exception {
        Turnstile turnstile = new Turnstile(KEYS);
        try (OurTenants tenants = new OurTenants(Store.sql(url), turnstile);
                Connection dump = DriverManager.getConnection(url);
                Statement statement = dump.createStatement()) {
            tenants.addDue(0, KEYS);
            statement.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
            long before = size(url);
            turnstile.admit(KEYS);
            System.out.printf("%,d bytes per run%n", (size(url) - before) / KEYS);
        }
    }

    private static long size(String url) {
        return Long.parseLong(SqlServer.execute(url, SIZE).get(0));
    }
}
