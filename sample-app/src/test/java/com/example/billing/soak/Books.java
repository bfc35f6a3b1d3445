package com.example.billing.soak;

import static java.util.stream.Collectors.toMap;

import java.time.LocalDate;
import java.util.Map;
import javax.sql.DataSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** The sample's tables on PostgreSQL, and the ways in which that database makes a run throw. */
final class Books {

    static final int ACCOUNTS = 10_000;

    /** What one night billed: how many different accounts, with how many invoices. */
    record Billed(int accounts, int invoices) {}

    private final JdbcTemplate jdbc;

    Books(DataSource database) {
        new ResourceDatabasePopulator(new ClassPathResource("schema.sql")).execute(database);
        jdbc = new JdbcTemplate(database);
        jdbc.update("insert into account select n, 500 from generate_series(1, ?) n", ACCOUNTS);
        // A rollback does not turn a sequence back, so setting it to 1 refuses one invoice and no more.
        jdbc.execute("create sequence refusal start 2");
        jdbc.execute("alter table invoice add constraint refused_by_the_soak check (nextval('refusal') <> 1)");
    }

    void refuseTheNextInvoice() {
        jdbc.execute("select setval('refusal', 1, false)");
    }

    /** A commit that is under way may take effect without its instance hearing of it. */
    void dropConnections() {
        jdbc.execute("""
                select pg_terminate_backend(pid) from pg_stat_activity
                where backend_type = 'client backend' and pid <> pg_backend_pid()
                """);
    }

    Map<LocalDate, Billed> byNight() {
        return jdbc
                .query(
                        "select (night at time zone ?)::date, count(distinct account_id), count(*) from invoice group by 1",
                        (row, number) ->
                                Map.entry(row.getObject(1, LocalDate.class), new Billed(row.getInt(2), row.getInt(3))),
                        Nights.ZONE.getId())
                .stream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
