package dev.singleinstance.benchmarks;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import com.github.kagkarlsson.scheduler.task.helper.PlainScheduleAndData;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.github.kagkarlsson.scheduler.task.schedule.Schedule;
import com.zaxxer.hikari.HikariDataSource;
import dev.singleinstance.testing.SqlServer;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;

/** db-scheduler, with the settings of the benchmark in its documentation. */
final class DbSchedulerTenants implements Tenants {

    static final int THREADS = 20;

    /** Without its index on priorities, which are off, so that the index would only slow each write. */
    private static final String SCHEMA = """
            CREATE TABLE scheduled_tasks (
              task_name TEXT NOT NULL, task_instance TEXT NOT NULL, task_data BYTEA,
              execution_time TIMESTAMPTZ NOT NULL, picked BOOLEAN NOT NULL, picked_by TEXT,
              last_success TIMESTAMPTZ, last_failure TIMESTAMPTZ, consecutive_failures INT,
              last_heartbeat TIMESTAMPTZ, version BIGINT NOT NULL, priority SMALLINT,
              PRIMARY KEY (task_name, task_instance));
            CREATE INDEX execution_time_idx ON scheduled_tasks (execution_time);
            CREATE INDEX last_heartbeat_idx ON scheduled_tasks (last_heartbeat)
            """;

    private final HikariDataSource pool = new HikariDataSource();
    private final Turnstile turnstile;
    private final Schedule schedule;
    private final Scheduler scheduler;

    DbSchedulerTenants(String url, Turnstile turnstile, Schedule schedule) {
        this.turnstile = turnstile;
        this.schedule = schedule;
        pool.setJdbcUrl(url);
        pool.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
        pool.setMaximumPoolSize(THREADS + 2);

        scheduler = Scheduler.create(
                        pool,
                        Tasks.recurringWithPersistentSchedule("report", PlainScheduleAndData.class)
                                .execute((instance, context) -> turnstile.pass(instance.getId())))
                .threads(THREADS)
                .alwaysPersistTimestampInUTC()
                .pollUsingLockAndFetch(4.0, 20.0)
                .pollingInterval(Duration.ofMillis(250))
                .build();
        scheduler.start();
    }

    static String newDatabase(SqlServer server) {
        String url = server.newDatabase();
        String schema = server.kind().isPostgres()
                ? SCHEMA
                : SCHEMA.replace("TEXT", "VARCHAR(100)")
                        .replace("BYTEA", "BLOB")
                        .replace("TIMESTAMPTZ", "DATETIME(6)");
        Stream.of(schema.split(";", -1)).forEach(sql -> SqlServer.execute(url, sql));
        return url;
    }

    @Override
    public void addDue(int from, int to) {
        scheduler.scheduleBatch(
                IntStream.range(from, to)
                        .mapToObj(key -> new TaskInstance<>(
                                "report", Integer.toString(key), new PlainScheduleAndData(schedule))),
                Instant.now());
        // As autovacuum would have done long before a real tick. Without statistics, the planner may pass the index by.
        new JdbcTemplate(pool)
                .execute((pool.getJdbcUrl().contains("postgresql") ? "VACUUM ANALYZE" : "ANALYZE TABLE")
                        + " scheduled_tasks");
    }

    @Override
    public void close() {
        turnstile.open();
        scheduler.stop();
        pool.close();
    }
}
