package dev.singleinstance.steps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.members.ShiftedTime;
import dev.singleinstance.testing.Seen;
import java.security.MessageDigest;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Two ticks of a daily job or key share their steps if they have one date. No two instances here share a lock store. */
@ExtendWith(OutputCaptureExtension.class)
class MovedCronTest {

    /** An application whose clocks read a second before its tick when it schedules its job. */
    static class AboutToFire {
        @Bean
        ShiftedTime time(@Value("${tick}") Instant tick) {
            ShiftedTime time = new ShiftedTime();
            time.set(tick.minusSeconds(60));
            return time;
        }

        @Bean
        ThreadPoolTaskScheduler taskScheduler(ShiftedTime time, @Value("${tick}") Instant tick) {
            return new ThreadPoolTaskScheduler() {
                @Override
                public ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
                    time.set(tick.minusSeconds(1));
                    setClock(Clock.offset(Clock.systemUTC(), Duration.between(Instant.now(), time.now())));
                    return super.schedule(task, trigger);
                }
            };
        }

        @Bean
        Accounts accounts() {
            return new Accounts();
        }
    }

    static class Accounts {
        @Autowired
        private JobSteps steps;

        @Autowired
        private Seen seen;

        @Value("${accounts}")
        private int accounts;

        @Scheduled(cron = "${at}", zone = "UTC")
        @SingleInstance(name = "accounts")
        void bill() {
            seen.add(LongStream.rangeClosed(1, accounts)
                    .filter(account -> steps.once("" + account, () -> {}))
                    .boxed()
                    .toList());
        }
    }

    private static final String TAKES_OVER = "takes over the steps";

    private final String url = Billing.newH2();
    private final LocalDate day = LocalDate.now(ZoneOffset.UTC).minusDays(3);
    private final List<Billing> started = new ArrayList<>();

    @AfterEach
    void stop() {
        started.forEach(Billing::close);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aJobThatIsMovedToLaterInTheDayBillsOnlyNewAccounts(int shards, CapturedOutput log) {
        List<Object> billed = new ArrayList<>();

        for (int hour : List.of(2, 4)) {
            Instant tick = day.atTime(hour, 0).toInstant(ZoneOffset.UTC);
            Billing billing = new Billing(
                    url,
                    List.of(AboutToFire.class),
                    "at=0 0 " + hour + " * * *",
                    "tick=" + tick,
                    "accounts=" + hour,
                    "lock.jobs.accounts.shards=" + shards);
            started.add(billing);
            billed.add(billing.app.seen().next(shards).stream()
                    .<Object>flatMap(ofShard -> ((List<?>) ofShard).stream())
                    .sorted()
                    .toList());
        }

        assertThat(billed).containsExactly(List.of(1L, 2L), List.of(3L, 4L));
        assertThat(log.getOut().lines().filter(line -> line.contains(TAKES_OVER)))
                .hasSizeBetween(1, shards);
    }

    @Test
    void aKeyThatIsMovedToLaterInTheDayBillsAgainOnlyOnTheNextDate(CapturedOutput log) {
        Billing billing = start();
        billing.app.bean(Nightly.class).does(() -> billAndReport(billing, 2));

        // In Tokyo these are one date, and in UTC two.
        assertThat(runKey(billing, day, 2)).isEqualTo(List.of(1L, 2L));
        assertThat(runKey(billing, day, 14)).isEqualTo(List.of());
        assertThat(runKey(billing, day.plusDays(1), 1)).isEqualTo(List.of(1L, 2L));

        assertThat(log.getOut()).containsOnlyOnce(TAKES_OVER);
    }

    @Test
    void ticksOfAJobThatIsNotDailyShareNothing() throws Exception {
        Billing daily = start("at=0 0 2 * * *");
        Billing twice = start("at=0 0 4,6 * * *");

        Nightly.run(daily, day, 2, () -> daily.bill(1)).get(20, SECONDS);
        Nightly.run(twice, day, 4, () -> twice.bill(1)).get(20, SECONDS);
        Nightly.run(twice, day, 6, () -> twice.bill(1)).get(20, SECONDS);

        assertThat(daily.invoices()).hasSize(3);
    }

    @Test
    void aDailyTickReadsAndWritesTheMarkerOfAnyOtherTick(CapturedOutput log) throws Exception {
        Billing billing = start("at=0 0 2 * * *");
        byte[] ofTick = id("" + day.atTime(2, 0).toInstant(ZoneOffset.UTC).toEpochMilli());
        Nightly.run(billing, day, 2, () -> billing.bill(1)).get(20, SECONDS);
        assertThat(billing.jdbc.queryForList("SELECT tick_id FROM single_instance_step", byte[].class))
                .containsExactlyInAnyOrder(ofTick, id("date " + day));
        billing.jdbc.update(
                "INSERT INTO single_instance_step VALUES (?, ?, ?)",
                ofTick,
                "account 2".getBytes(UTF_8),
                Long.MAX_VALUE);

        Nightly.run(billing, day, 2, () -> billAndReport(billing, 3)).get(20, SECONDS);

        assertThat(billing.app.seen().next(1)).containsExactly(List.of(3L));
        assertThat(log.getOut()).doesNotContain(TAKES_OVER);
    }

    private Billing start(String... properties) {
        Billing billing = new Billing(url, List.of(Nightly.class, ShiftedTime.class), properties);
        started.add(billing);
        return started.size() == 1 ? billing.withInvoices() : billing;
    }

    private static Object runKey(Billing billing, LocalDate date, int hour) {
        ZoneId tokyo = ZoneId.of("Asia/Tokyo");
        ShiftedTime time = billing.app.bean(ShiftedTime.class);
        time.set(date.atTime(hour - 1, 0).atZone(tokyo).toInstant());
        billing.app
                .bean(JobScheduler.class)
                .schedule("tenants", "acme", JobSchedule.cron("0 0 " + hour + " * * *", tokyo));
        time.set(date.atTime(hour, 0).atZone(tokyo).toInstant());
        return billing.app.seen().next(1).get(0);
    }

    private static void billAndReport(Billing billing, int accounts) {
        billing.app
                .seen()
                .add(LongStream.rangeClosed(1, accounts)
                        .filter(billing::bill)
                        .boxed()
                        .toList());
    }

    private static byte[] id(String fourthLine) throws Exception {
        return MessageDigest.getInstance("SHA-256").digest(("lock:\nnightly\n\n" + fourthLine).getBytes(UTF_8));
    }
}
