package dev.singleinstance.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import dev.singleinstance.JobSteps;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.AutoConfigureLocks;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.scheduling.FiringCarrier;
import dev.singleinstance.testing.SqlServer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ReflectionUtils;

/** What a step adds to a transaction of one INSERT, and how fast finished steps are skipped, on PostgreSQL. */
final class Steps implements AutoCloseable {

    private static final int PER_ROUND = 200;
    private static final int ACCOUNTS = 100_000;

    @AutoConfigureLocks
    static class Billing {
        @SingleInstance(name = "billing")
        void bill(Runnable body) {
            body.run();
        }
    }

    private final ConfigurableApplicationContext app;
    private final JobSteps steps;
    private final JdbcTemplate jdbc;
    private final TransactionTemplate transactions;
    private Instant tick = Instant.now().minusSeconds(3600);

    private Steps(SqlServer server, String synchronousCommit) {
        // By hand: Boot's JDBC starter would also reach the application of the start-up benchmark.
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(server.newDatabase());
        pool.setConnectionInitSql("SET synchronous_commit = " + synchronousCommit);
        app = new SpringApplicationBuilder(Billing.class)
                .bannerMode(Banner.Mode.OFF)
                .initializers((GenericApplicationContext context) -> {
                    context.registerBean(HikariDataSource.class, () -> pool);
                    context.registerBean(JdbcTransactionManager.class, () -> new JdbcTransactionManager(pool));
                })
                .run("--lock.jdbc.initialize-schema=always", "--logging.level.root=warn");
        steps = app.getBean(JobSteps.class);
        jdbc = new JdbcTemplate(app.getBean(DataSource.class));
        transactions = new TransactionTemplate(app.getBean(PlatformTransactionManager.class));
        jdbc.execute("CREATE TABLE invoice (id BIGSERIAL PRIMARY KEY, account TEXT NOT NULL, cents BIGINT NOT NULL)");
    }

    static void run() throws Exception {
        try (SqlServer server = SqlServer.start(SqlServer.Kind.POSTGRESQL);
                Steps durable = new Steps(server, "on");
                Steps unflushed = new Steps(server, "off")) {
            // First, since it also warms the JVM up. Commits that skip the disk make this target harder to meet.
            unflushed.skipping();
            durable.cost("synchronous_commit=on");
            unflushed.cost("synchronous_commit=off");
        }
    }

    private void skipping() {
        double doing = millis(ACCOUNTS, this::step);
        Samples skipping = new Samples();
        for (int round = 0; round < 5; round++) {
            skipping.add(millis(ACCOUNTS, this::step));
        }
        if (!Long.valueOf(ACCOUNTS).equals(jdbc.queryForObject("SELECT COUNT(*) FROM invoice", Long.class))) {
            throw new IllegalStateException("Not every account was billed exactly once");
        }
        System.out.printf(
                "%,d steps: done in %,.0f ms, skipped in %s ms; the slowest skip took %.3f of the time%n",
                ACCOUNTS, doing, skipping.spread(0), skipping.percentile(1) / doing);
    }

    private void cost(String label) throws Exception {
        Map<Boolean, Samples> micros = Samples.interleaved(List.of(false, true), 20, (asStep, warmingUp) -> {
            tick = tick.plusSeconds(1);
            return millis(PER_ROUND, asStep ? this::step : this::plain) * 1000 / PER_ROUND;
        });
        System.out.printf(
                "%s: a transaction %s us, as a step %s us, ratio %s%n",
                label,
                micros.get(false).spread(0),
                micros.get(true).spread(0),
                micros.get(true).over(micros.get(false)).spread(2));
    }

    /** The time of one whole run of the job. */
    private double millis(int accounts, IntConsumer each) {
        Billing billing = app.getBean(Billing.class);
        long start = System.nanoTime();
        FiringCarrier.carry(
                billing,
                ReflectionUtils.findMethod(Billing.class, "bill", Runnable.class),
                Firing.byOperator(tick, RunRequest.UNCONDITIONAL),
                () -> billing.bill(() -> IntStream.range(0, accounts).forEach(each)));
        return (System.nanoTime() - start) / 1e6;
    }

    private void step(int account) {
        steps.once("account-" + account, () -> insert(account));
    }

    private void plain(int account) {
        transactions.executeWithoutResult(transaction -> insert(account));
    }

    private void insert(int account) {
        jdbc.update("INSERT INTO invoice (account, cents) VALUES (?, 999)", "account-" + account);
    }

    @Override
    public void close() {
        app.close();
    }
}
