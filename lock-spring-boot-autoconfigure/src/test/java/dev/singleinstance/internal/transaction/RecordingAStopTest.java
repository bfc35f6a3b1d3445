package dev.singleinstance.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.aspect.WithLockTest;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Transactional;

/** The manual's two ways for a job to record that it stopped. On real threads, since the rollback goes by thread. */
class RecordingAStopTest {

    static class Journal {
        @Autowired
        private DataSource database;

        @Transactional
        void add(String text) {
            new JdbcTemplate(database).update("insert into journal values (?)", text);
        }

        @EventListener
        @Transactional
        void ended(JobRunEvent event) {
            add("event " + event.outcome());
        }
    }

    static class Billing {
        @Autowired
        private LockContext context;

        @Autowired
        private Journal journal;

        @SingleInstance(name = "bill")
        void bill() {
            context.lease().onLoss(reason -> {
                // A slow action, which outlasts the method.
                LockSupport.parkNanos(Duration.ofMillis(300).toNanos());
                journal.add("onLoss " + reason);
            });
            journal.add("began");
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException lost) {
                journal.add("the job's own thread");
            }
        }
    }

    private final String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    private final JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource(url, "sa", ""));
    private final TestApp app = new TestApp().with("spring.datasource.url=" + url, "spring.datasource.username=sa");

    @AfterEach
    void close() {
        app.close();
        jdbc.execute("shutdown");
    }

    @Test
    void afterALoss() {
        start("lock.jobs.bill.max-runtime=1s");

        await().untilAsserted(() -> assertThat(journal()).containsExactly("began", "event LOST", "onLoss MAX_HOLD"));
    }

    @Test
    void shutdownWaitsForOnLoss() {
        start("lock.shutdown-timeout=1ms");
        await().until(() -> journal().contains("began"));

        app.close();

        assertThat(journal()).contains("onLoss SHUTDOWN").doesNotContain("the job's own thread");
    }

    private void start(String property) {
        jdbc.execute("create table journal (text varchar(40))");
        app.with(property).start(WithLockTest.Transactions.class, Journal.class, Billing.class);
        var unused = app.bean(JobScheduler.class).job("bill").runNow();
    }

    private List<String> journal() {
        return jdbc.queryForList("select text from journal order by text", String.class);
    }
}
