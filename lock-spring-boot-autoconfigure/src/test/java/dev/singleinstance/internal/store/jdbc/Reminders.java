package dev.singleinstance.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.TestApp;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A keyed job that makes one query. */
class Reminders {

    private final Queue<String> done = new ConcurrentLinkedQueue<>();
    private final JdbcTemplate jdbc;

    Reminders(DataSource database) {
        this.jdbc = new JdbcTemplate(database);
    }

    @SingleInstance(name = "remind")
    void remind(@JobKey String order) {
        jdbc.queryForObject("SELECT 1", Integer.class);
        done.add(order);
    }

    List<String> done() {
        return List.copyOf(done);
    }

    /** Schedules that many one-offs, one of them in a transaction, and sees each run once. */
    static void runOn(TestApp app, int keys) throws Exception {
        JobScheduler scheduler = app.bean(JobScheduler.class);
        List<String> orders =
                IntStream.range(0, keys).mapToObj(i -> "order-" + i).toList();
        scheduler.job("remind").pause();
        new TransactionTemplate(new JdbcTransactionManager(app.bean(DataSource.class)))
                .executeWithoutResult(
                        transaction -> scheduler.schedule("remind", orders.get(0), JobSchedule.once(Instant.now())));
        Threads.inParallel(
                4,
                thread -> IntStream.range(1, keys)
                        .filter(i -> i % 4 == thread)
                        .forEach(i -> scheduler.schedule("remind", orders.get(i), JobSchedule.once(Instant.now()))));
        scheduler.job("remind").resume();

        await().atMost(Duration.ofMinutes(2))
                .until(() -> app.bean(Reminders.class).done().size() >= keys);
        await().until(() -> scheduler.keys("remind").findAny().isEmpty());
        assertThat(app.bean(Reminders.class).done()).containsExactlyInAnyOrderElementsOf(orders);
    }
}
