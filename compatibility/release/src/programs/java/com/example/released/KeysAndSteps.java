package com.example.released;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobHandle;
import dev.singleinstance.JobKey;
import dev.singleinstance.JobRunDetails;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Scheduled;

/** Uses keys, shards, retries, steps and runs by hand, with the store and the steps in an H2 database. */
@EnableAutoConfiguration
@Import(KeysAndSteps.Invoices.class)
public class KeysAndSteps {

    private static final BlockingQueue<JobRunDetails> REMINDERS = new LinkedBlockingQueue<>();

    static class Invoices {
        private final LockContext context;
        private final JobSteps steps;
        private final JdbcTemplate database;

        Invoices(LockContext context, JobSteps steps, JdbcTemplate database) {
            this.context = context;
            this.steps = steps;
            this.database = database;
        }

        @Scheduled(cron = "0 0 0 * * *", zone = "UTC")
        @SingleInstance(name = "billing", shards = 2, catchUp = CatchUp.EVERY, catchUpWithin = "7d")
        public void bill() {
            for (int account = context.shard(); account < 4; account += context.shards()) {
                add("account " + account);
            }
        }

        @SingleInstance(name = "reminder", retries = 1, retryDelay = "1s")
        public void remind(@JobKey String order) {
            add("letter for " + order);
            if (context.attempt() == 1) {
                throw new IllegalStateException("declined");
            }
            add("fee for " + order);
        }

        @SingleInstance(name = "audit")
        public void audit() {
            add("audit");
        }

        private void add(String line) {
            steps.once(line, () -> database.update("INSERT INTO invoice VALUES (?)", line));
        }

        @EventListener
        public void ended(JobRunDetails details) {
            if (details.event().job().equals("reminder")) {
                REMINDERS.add(details);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        try (ConfigurableApplicationContext context = SpringApplication.run(KeysAndSteps.class, args)) {
            JobScheduler scheduler = context.getBean(JobScheduler.class);
            JdbcTemplate database = context.getBean(JdbcTemplate.class);
            database.execute("CREATE TABLE invoice (line VARCHAR(100))");

            billTheSameNightTwice(scheduler.job("billing"));
            assertThat(scheduler.job("audit").runNow().get(20, SECONDS).outcome())
                    .isEqualTo(Outcome.SUCCEEDED);
            retryAKey(scheduler);
            scheduleAndUnschedule(scheduler);

            assertThat(database.queryForList("SELECT line FROM invoice", String.class))
                    .containsExactlyInAnyOrder(
                            "account 0", "account 1", "account 2", "account 3", "audit", "letter for 7", "fee for 7");
            assertThatIllegalStateException()
                    .isThrownBy(() -> context.getBean(JobSteps.class).once("outside a job", () -> {}));
        }
    }

    private static void billTheSameNightTwice(JobHandle billing) throws Exception {
        Instant night = Instant.now().truncatedTo(ChronoUnit.DAYS);
        assertThat(billing.runTick(night).get(20, SECONDS).outcome()).isEqualTo(Outcome.SUCCEEDED);
        billing.pause();
        assertThat(billing.isPaused()).isTrue();
        assertThat(billing.runTick(night).get(20, SECONDS).outcome()).isEqualTo(Outcome.SUCCEEDED);
        billing.resume();
        assertThat(billing.isPaused()).isFalse();
        assertThatIllegalArgumentException().isThrownBy(() -> billing.runTick(night.minusSeconds(1)));
    }

    private static void retryAKey(JobScheduler scheduler) throws InterruptedException {
        scheduler.schedule("reminder", "7", JobSchedule.once(Instant.now()));
        for (List<?> expected : List.of(List.of("7", 1, Outcome.FAILED), List.of("7", 2, Outcome.SUCCEEDED))) {
            JobRunDetails run = REMINDERS.poll(20, SECONDS);
            assertThat(List.of(
                            run.key().orElseThrow(), run.attempt(), run.event().outcome()))
                    .isEqualTo(expected);
        }
    }

    private static void scheduleAndUnschedule(JobScheduler scheduler) {
        for (JobSchedule schedule : List.of(
                JobSchedule.cron("0 0 6 29 2 *", ZoneId.of("Europe/Paris")),
                JobSchedule.every(Duration.ofDays(3650)))) {
            scheduler.schedule("reminder", "8", schedule);
            assertThat(scheduler.scheduleOf("reminder", "8")).contains(schedule);
        }
        assertThat(scheduler.keys("reminder")).contains("8");
        assertThat(scheduler.unschedule("reminder", "8")).isTrue();
        assertThat(scheduler.scheduleOf("reminder", "8")).isEmpty();
    }
}
