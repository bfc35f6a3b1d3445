package dev.singleinstance.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.kagkarlsson.scheduler.SchedulerClient;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.test.AutoConfigureJobTester;
import dev.singleinstance.test.JobTester;
import dev.singleinstance.testing.SqlServer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** Takes over the one-time tasks that are waiting in db-scheduler's table, as the manual describes it. */
@SpringJUnitConfig(DbSchedulerMigrationTest.Reminders.class)
@AutoConfigureJobTester
class DbSchedulerMigrationTest {

    static class Reminders {
        @SingleInstance(name = "reminder")
        void remind(@JobKey String order) {}
    }

    @Autowired
    JobTester jobs;

    @Autowired
    JobScheduler scheduler;

    void takeOver(SchedulerClient old) {
        old.fetchScheduledExecutionsForTask(
                "reminder",
                Object.class,
                waiting -> scheduler.scheduleIfAbsent(
                        "reminder", waiting.getTaskInstance().getId(), JobSchedule.once(waiting.getExecutionTime())));
    }

    @Test
    void eachWaitingTaskRunsOnceHoweverOftenItIsCopied() {
        try (SqlServer server = SqlServer.start(SqlServer.Kind.POSTGRESQL)) {
            OneTimeTask<Void> task = Tasks.oneTime("reminder").execute((instance, context) -> {});
            SchedulerClient old = SchedulerClient.Builder.create(
                            new DriverManagerDataSource(DbSchedulerTenants.newDatabase(server)), task)
                    .build();
            Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
            old.scheduleIfNotExists(task.instance("overdue"), now.minusSeconds(60));
            old.scheduleIfNotExists(task.instance("later"), now.plus(Duration.ofDays(3)));

            takeOver(old);
            jobs.advance(Duration.ofDays(1));
            takeOver(old);
            jobs.advance(Duration.ofDays(3));

            assertThat(jobs.runs("reminder"))
                    .extracting(run -> run.key().orElseThrow())
                    .containsExactly("overdue", "later");
        }
    }
}
