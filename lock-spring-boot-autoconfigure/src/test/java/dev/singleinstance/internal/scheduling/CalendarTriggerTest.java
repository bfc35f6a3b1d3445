package dev.singleinstance.internal.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.internal.job.schedule.ScheduleParser;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** What the scheduler is told for each of Spring's cron triggers, and which crons a key can have. */
class CalendarTriggerTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");
    private static final String NIGHTLY = "0 30 2 * * *";

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eachNightFiresOnce(boolean hasZone) {
        CronTrigger given = hasZone ? new CronTrigger(NIGHTLY, BERLIN) : new CronTrigger(NIGHTLY);
        ZoneId clock = hasZone ? ZoneOffset.UTC : BERLIN;
        assertThat(firings(given, clock, "2027-10-30T12:00:00Z", Duration.ZERO))
                .containsExactly("2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z");
        assertThat(firings(given, clock, "2027-03-27T12:00:00Z", Duration.ZERO))
                .containsExactly("2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z");
    }

    @Test
    void springsOtherTriggersKeepWhereTheySearchFrom() {
        Instant before = Instant.parse("2027-03-27T01:30:00Z");
        String now = "2027-06-01T12:00:00Z";
        Duration twoDays = Duration.ofDays(2);
        assertThat(firings(CronTrigger.resumeLenientExecution(NIGHTLY, before), BERLIN, now, Duration.ZERO))
                .containsExactly("2027-03-28T01:00:00Z", "2027-06-02T00:30:00Z");
        assertThat(firings(CronTrigger.resumeFixedExecution(NIGHTLY, before), BERLIN, now, Duration.ZERO))
                .containsExactly("2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z");
        assertThat(firings(CronTrigger.forFixedExecution(NIGHTLY), BERLIN, now, twoDays))
                .containsExactly("2027-06-02T00:30:00Z", "2027-06-03T00:30:00Z");
        assertThat(firings(CronTrigger.forLenientExecution(NIGHTLY), BERLIN, now, twoDays))
                .containsExactly("2027-06-02T00:30:00Z", "2027-06-05T00:30:00Z");
    }

    @Test
    void aTriggerThatResumesIsNotAskedForLaterTicks() {
        Instant resumed = Instant.parse("2027-01-01T00:00:00Z");
        Schedule schedule = Schedule.cron(
                new RecordingCronTrigger(CalendarTrigger.of(CronTrigger.resumeLenientExecution("* * * * * *", resumed))
                        .orElseThrow()));
        assertThat(schedule.nextAfter().apply(resumed.plusSeconds(60))).contains(resumed.plusSeconds(61));
    }

    @ParameterizedTest
    @ValueSource(strings = {"30 6 * * 1", " 30  6 * * MON ", "30\t6 ? * 1", "0 30 6 * * 1"})
    void fiveFieldsMeanWhatTheyMeanInUnix(String typed) {
        JobSchedule schedule = JobSchedule.cron(typed, BERLIN);
        Instant friday = Instant.parse("2027-01-01T00:00:00Z");
        StoredSchedules.check(schedule, friday);
        assertThat(StoredSchedules.parse(schedule.toString()).nextAfter(friday))
                .contains(Instant.parse("2027-01-04T05:30:00Z"));
        assertThat(ScheduleParser.ofKey(schedule.toString())).contains(schedule);
    }

    @ParameterizedTest
    @CsvSource({
        "30 6 1 * 1, both the day of the month and the day of the week",
        "30 6 */2 * MON, both the day of the month and the day of the week",
        "30 6 * * */2, counts from Sunday",
        "0 30 6 ? * 2 *, seven fields",
        "0 0 0 30 2 *, never fires",
        "0 * 2 ? 3 7L, never fires"
    })
    void aCronThatCouldBeMisreadIsRefusedWithTheReason(String typed, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        StoredSchedules.check(JobSchedule.cron(typed, BERLIN), Instant.parse("2027-01-01T00:00:00Z")))
                .withMessageContainingAll(typed, reason);
    }

    private static List<String> firings(CronTrigger given, ZoneId zone, String start, Duration eachRun) {
        CalendarTrigger trigger = CalendarTrigger.of(given).orElseThrow();
        Instant now = Instant.parse(start);
        SimpleTriggerContext context = new SimpleTriggerContext(Clock.fixed(now, zone));
        List<String> firings = new ArrayList<>();
        while (firings.size() < 2) {
            Instant tick = trigger.nextExecution(context);
            firings.add(tick.toString());
            Instant began = tick.isAfter(now) ? tick : now;
            context.update(tick, began, began.plus(eachRun));
        }
        return firings;
    }
}
