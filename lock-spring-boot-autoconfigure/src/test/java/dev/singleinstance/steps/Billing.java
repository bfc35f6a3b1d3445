package dev.singleinstance.steps;

import dev.singleinstance.JobSteps;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.StepsAutoConfiguration;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.scheduling.FiringCarrier;
import dev.singleinstance.testing.TestApp;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ReflectionUtils;

/** One instance with a job that bills. Each has a lock store of its own, so two are like a fleet whose store has forgotten. */
final class Billing implements AutoCloseable {

    @ImportAutoConfiguration({
        DataSourceAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        StepsAutoConfiguration.class
    })
    static class Database {}

    static class Methods {
        @SingleInstance(name = "billing", catchUpWithin = "${within:}")
        void bill(Runnable body) {
            body.run();
        }

        @SingleInstance(name = "Billing")
        void other(Runnable body) {
            body.run();
        }
    }

    final TestApp app;
    final JobSteps steps;
    final JdbcTemplate jdbc;

    Billing(String url, String... properties) {
        this(url, List.of(), properties);
    }

    Billing(String url, List<Class<?>> beans, String... properties) {
        app = new TestApp()
                .with(
                        "spring.datasource.url=" + url,
                        "spring.datasource.hikari.minimum-idle=0",
                        "lock.jdbc.initialize-schema=always")
                .with(properties)
                .start(Stream.concat(Stream.of(Database.class, Methods.class), beans.stream())
                        .toArray(Class<?>[]::new));
        steps = app.bean(JobSteps.class);
        jdbc = new JdbcTemplate(app.bean(DataSource.class));
    }

    static String newH2() {
        return "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    }

    Billing withInvoices() {
        transaction(() -> jdbc.execute("CREATE TABLE invoice (account BIGINT)"));
        return this;
    }

    void run(Instant tick, Runnable body) {
        run("bill", tick, body);
    }

    void run(String method, Instant tick, Runnable body) {
        Methods proxy = app.bean(Methods.class);
        FiringCarrier.carry(
                proxy,
                ReflectionUtils.findMethod(Methods.class, method, Runnable.class),
                Firing.byOperator(tick, RunRequest.UNCONDITIONAL),
                () -> {
                    if (method.equals("bill")) {
                        proxy.bill(body);
                    } else {
                        proxy.other(body);
                    }
                });
    }

    boolean bill(long account) {
        return steps.once("account " + account, () -> insert(account));
    }

    /** Inserts the invoice, and goes on in the step. */
    boolean bill(long account, Runnable then) {
        return steps.once("account " + account, () -> {
            insert(account);
            then.run();
        });
    }

    void insert(long account) {
        jdbc.update("INSERT INTO invoice (account) VALUES (?)", account);
    }

    void transaction(Runnable body) {
        transactions().executeWithoutResult(status -> body.run());
    }

    TransactionTemplate transactions() {
        return new TransactionTemplate(app.bean(PlatformTransactionManager.class));
    }

    List<Long> invoices() {
        return jdbc.queryForList("SELECT account FROM invoice ORDER BY account", Long.class);
    }

    long markers() {
        return jdbc.queryForObject("SELECT COUNT(*) FROM single_instance_step", Long.class);
    }

    @SuppressWarnings("DoNotCallSuggester") // Throwing is what it is called for.
    static void decline() {
        throw new ArithmeticException("declined");
    }

    @Override
    public void close() {
        app.close();
    }
}
