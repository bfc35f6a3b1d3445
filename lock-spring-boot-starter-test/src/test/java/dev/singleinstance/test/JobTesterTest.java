package dev.singleinstance.test;

import static dev.singleinstance.JobRunEvent.Outcome.ABANDONED;
import static dev.singleinstance.JobRunEvent.Outcome.FAILED;
import static dev.singleinstance.JobRunEvent.Outcome.SUCCEEDED;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import dev.singleinstance.JobRunDetails;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.jdbc.core.JdbcTemplate;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.NONE)
@AutoConfigureJobTester(start = Shop.START)
class JobTesterTest {

    private static final Instant START = Instant.parse(Shop.START);

    @Autowired
    JobTester jobs;

    @Autowired
    Shop.Script script;

    @Autowired
    JobScheduler scheduler;

    @Autowired
    JobSteps steps;

    @Autowired
    LockManager locks;

    @Autowired
    LockContext context;

    @Autowired
    Clock clock;

    @Autowired
    JdbcTemplate jdbc;

    @BeforeEach
    void forgetCalls() {
        script.clear();
    }

    private List<Outcome> outcomesOf(String job) {
        return jobs.runs(job).stream().map(run -> run.event().outcome()).toList();
    }

    @Test
    void everyKindOfJobRunsInOrderAndSeesTheInstantAtWhichItWasDue() {
        Instant odd = START.plus(ofHours(8)).plusMillis(7);
        scheduler.schedule("report", "a", JobSchedule.once(odd));
        scheduler.schedule("report", "b", JobSchedule.once(odd));
        assertThat(script.calls).isEmpty();

        jobs.advance(ofHours(12));

        assertThat(script.calls)
                .extracting(call -> call.job() + " " + Duration.between(START, call.at()))
                .containsExactly(
                        "rate PT0S",
                        "delay PT1H",
                        "billing PT2H",
                        "plain PT3H",
                        "interest PT4H",
                        "interest PT4H",
                        "interest PT4H",
                        "async PT5H",
                        "reactive PT6H",
                        "unguarded PT7H",
                        "a PT8H0.007S",
                        "b PT8H0.007S",
                        "delay PT11H",
                        "rate PT12H");
        assertThat(script.calls)
                .filteredOn(call -> !call.thread().equals(Thread.currentThread()))
                .extracting(Shop.Call::job)
                .containsExactly("async", "reactive", "unguarded");
        assertThat(script.events).hasSize(13);
        assertThat(jobs.runs("rate"))
                .extracting(run -> run.event().scheduledAt().orElseThrow())
                .containsExactly(START, START.plus(ofHours(12)));
        assertThat(clock.instant()).isEqualTo(START.plus(ofHours(12)));
        assertThat(clock.getZone()).isEqualTo(ZoneId.of("Asia/Tokyo"));
    }

    @Test
    void aYearHasEveryTickAlsoWhileALockIsHeld() {
        try (Lease leader = locks.tryAcquire(LockRequest.exclusive("leader")).orElseThrow()) {
            jobs.advanceTo(Instant.parse("2031-01-01T00:00:00Z"));
            assertThat(leader.isHeld()).isTrue();
        }

        assertThat(List.of("billing", "plain", "async", "reactive"))
                .allSatisfy(job -> assertThat(outcomesOf(job)).hasSize(365).containsOnly(SUCCEEDED));
        assertThat(jobs.runs("interest")).hasSize(3 * 365);
    }

    @Test
    void retriesComeAfterTheirDelays() {
        List.of("billing", "reactive", "trial")
                .forEach(job -> script.bodies.put(job, () -> {
                    throw new IllegalStateException("from the test");
                }));
        scheduler.schedule("report", "trial", JobSchedule.once(START));

        jobs.advance(ofHours(7));

        assertThat(script.timesOf("billing"))
                .containsExactly(
                        ofHours(2), ofHours(2).plusSeconds(10), ofHours(2).plusSeconds(30));
        assertThat(script.timesOf("reactive"))
                .containsExactly(ofHours(6), ofHours(6).plusSeconds(10));
        assertThat(script.timesOf("trial")).hasSize(11).startsWith(ofSeconds(0), ofSeconds(10), ofSeconds(30));
        assertThat(jobs.runs("billing"))
                .extracting(run -> run.event().outcome(), JobRunDetails::attempt, JobRunDetails::willRunAgain)
                .containsExactly(tuple(FAILED, 1, true), tuple(FAILED, 2, true), tuple(FAILED, 3, false));
    }

    @Test
    void whatAPauseHeldBackRunsWhenItEnds() {
        scheduler.schedule("report", "trial", JobSchedule.once(START.plus(ofDays(1))));
        List.of("billing", "report").forEach(job -> scheduler.job(job).pause());
        jobs.advance(ofDays(3));
        assertThat(jobs.runs("billing")).isEmpty();

        List.of("billing", "report").forEach(job -> scheduler.job(job).resume());
        jobs.advance(Duration.ZERO);

        assertThat(jobs.runs("billing"))
                .extracting(run -> run.event().scheduledAt().orElseThrow())
                .containsExactly(START.plus(ofHours(2)), START.plus(ofHours(26)), START.plus(ofHours(50)));
        assertThat(script.timesOf("trial")).containsExactly(ofDays(3));
    }

    @Test
    void noCatchTurnsACrashIntoASuccessAndTheRerunSkipsWhatWasCommitted() {
        List<String> billed = new ArrayList<>();
        script.bodies.put("billing", () -> {
            for (String account : List.of("a", "b", "c", "d")) {
                var unused = catchThrowable(() -> steps.once(account, () -> billed.add(account + context.attempt())));
            }
        });
        jobs.crashNextRun("billing", 2);

        jobs.advance(ofHours(2));
        assertThat(jobs.runs("billing"))
                .extracting(run -> run.event().outcome(), JobRunDetails::willRunAgain)
                .containsExactly(tuple(ABANDONED, true));
        jobs.advance(ofHours(1));

        assertThat(billed).containsExactly("a1", "b1", "c2", "d2");
        assertThat(outcomesOf("billing")).containsExactly(ABANDONED, SUCCEEDED);
        assertThat(script.timesOf("billing"))
                .containsExactly(ofHours(2), ofHours(2).plusSeconds(30));
        assertThat(script.events)
                .filteredOn(run -> run.event().job().equals("billing"))
                .extracting(run -> run.event().outcome())
                .containsExactly(ABANDONED, SUCCEEDED);
    }

    @Test
    void aCrashedRunIsRepeatedOnlyIfItsSettingsSaySo() {
        scheduler.schedule("report", "trial", JobSchedule.once(START));
        List.of("plain", "interest", "report", "reactive").forEach(job -> jobs.crashNextRun(job, 0));
        jobs.crashNextRun("async", 1);

        jobs.advance(ofHours(7));

        assertThat(outcomesOf("plain")).containsExactly(ABANDONED);
        assertThat(script.timesOf("plain")).isEmpty();
        assertThat(outcomesOf("async")).containsExactly(ABANDONED);
        assertThat(script.timesOf("async")).hasSize(1);
        assertThat(outcomesOf("interest")).containsExactly(ABANDONED, SUCCEEDED, SUCCEEDED, SUCCEEDED);
        assertThat(outcomesOf("reactive")).containsExactly(ABANDONED, SUCCEEDED);
        assertThat(script.timesOf("trial")).containsExactly(ofSeconds(30));
    }

    @Test
    void keysThatCrashTogetherAreRerunAtOneInstant() {
        List.of("a", "b").forEach(key -> {
            scheduler.schedule("report", key, JobSchedule.once(START));
            jobs.crashNextRun("report", 0);
        });

        jobs.advance(ofHours(1));

        assertThat(List.of("a", "b"))
                .allSatisfy(key -> assertThat(script.timesOf(key)).containsExactly(ofSeconds(30)));
    }

    @Test
    void aTickThatMetABusyLockIsCaughtUpOnceItIsFree() {
        try (Lease held = locks.tryAcquire(LockRequest.exclusive("plain")).orElseThrow()) {
            jobs.advance(ofHours(3).plusMinutes(5));
            assertThat(jobs.runs(held.name())).isEmpty();
        }

        jobs.advance(Duration.ofMinutes(1));

        assertThat(outcomesOf("plain")).containsExactly(SUCCEEDED);
    }

    @Test
    void aRunByHandIsListedAsSoonAsItsResultIsThere() {
        for (int count = 1; count <= 50; count++) {
            scheduler.job("plain").runNow().join();
            assertThat(jobs.runs("plain")).hasSize(count);
        }
    }

    /** Each repetition leaves behind all that the next must not see. */
    @RepeatedTest(3)
    void eachTestStartsAsTheApplicationDid() {
        assertThat(clock.instant()).isEqualTo(START);
        assertThat(jobs.runs("billing")).isEmpty();
        assertThat(scheduler.keys("report")).containsExactly("house");
        List<Boolean> done = new ArrayList<>();
        script.bodies.put("billing", () -> done.add(steps.once("a", () -> {})));

        jobs.advance(ofDays(10).plusHours(2));

        assertThat(done).hasSize(11).containsOnly(true);
        assertThat(jdbc.queryForObject("select count(*) from single_instance_step", Integer.class))
                .as("two markers for each step of a daily job")
                .isEqualTo(22);
        assertThat(script.timesOf("house")).hasSize(1);
        assertThat(script.timesOf("rate")).hasSize(21).startsWith(Duration.ZERO);
        assertThat(outcomesOf("plain")).hasSize(10).containsOnly(SUCCEEDED);
        scheduler.unschedule("report", "house");
        scheduler.schedule("report", "left", JobSchedule.once(START));
        scheduler.job("billing").pause();
        jobs.crashNextRun("plain", 0);
        jobs.crashNextRun("plain", 0);
        jobs.advance(ofHours(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "async"})
    void aJobThatHangsFailsTheTestWithItsName(String job) {
        CountDownLatch never = new CountDownLatch(1);
        script.bodies.put(job, () -> assertThatThrownBy(never::await).isInstanceOf(InterruptedException.class));
        Tester tester = (Tester) jobs;
        Duration usual = tester.patience;
        jobs.advance(ofHours(2));
        tester.patience = ofSeconds(2);
        try {
            assertThatThrownBy(() -> jobs.advance(ofDays(1)))
                    .isInstanceOf(AssertionError.class)
                    .hasMessageContaining("job '" + job + "' hung");
            assertThat(Thread.interrupted()).isFalse();
        } finally {
            tester.patience = usual;
            never.countDown();
        }
    }

    @Test
    void mistakesAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> jobs.runs("biling"))
                .withMessageContaining("'billing'");
        assertThatIllegalArgumentException().isThrownBy(() -> jobs.crashNextRun("biling", 1));
        assertThatIllegalArgumentException().isThrownBy(() -> jobs.crashNextRun("billing", -1));
        assertThatIllegalArgumentException().isThrownBy(() -> jobs.advanceTo(START.minusSeconds(1)));
        assertThatIllegalArgumentException().isThrownBy(() -> jobs.advanceTo(Instant.MAX));
    }
}
