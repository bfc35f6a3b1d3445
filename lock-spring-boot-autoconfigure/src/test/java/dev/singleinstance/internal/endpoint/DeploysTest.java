package dev.singleinstance.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobDataLostEvent;
import dev.singleinstance.JobKey;
import dev.singleinstance.JobRunDetails;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.StepsAutoConfiguration;
import dev.singleinstance.internal.observe.ObserveTest.Observing;
import dev.singleinstance.members.Fleet;
import dev.singleinstance.testing.Seen;
import dev.singleinstance.testing.TestApp;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;

/** Deploys of whole applications on Redis, with no attribute set. */
@Tag("slow")
@ExtendWith(OutputCaptureExtension.class)
class DeploysTest {

    @ImportAutoConfiguration({
        DataSourceAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        StepsAutoConfiguration.class
    })
    static class Database {}

    static class Billing {
        @Autowired
        Fleet.Script script;

        @Autowired
        JobSteps steps;

        @Autowired
        Seen seen;

        @Scheduled(fixedRateString = "36500d")
        @SingleInstance(name = "billing")
        void bill() throws InterruptedException {
            steps.once("first", () -> seen.add("first"));
            script.play(null);
            steps.once("second", () -> seen.add("second"));
        }
    }

    static class Yearly {
        @Autowired
        Fleet.Script script;

        @Scheduled(cron = "0 0 0 1 1 *", zone = "UTC")
        @SingleInstance(name = "yearly")
        void run() throws InterruptedException {
            script.play(null);
        }
    }

    static class Renamed {
        @SingleInstance(name = "tenant-report")
        void run(@JobKey String tenant) {}
    }

    static class Losses {
        @Autowired
        Seen seen;

        @EventListener
        void on(JobDataLostEvent event) {
            seen.add(event);
        }
    }

    @AutoClose
    private final Fleet fleet = new Fleet().onRedis();

    /** With this ttl, no routine check can be what finds it. */
    @Test
    void aShutdownHandsARunWithStepsOverAndAlertsNobody() {
        String[] properties = {
            "lock.ttl=1h",
            "lock.shutdown-timeout=0s",
            "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1"
        };
        fleet.holdIf(call -> call.instance().equals("old"));
        TestApp old = fleet.start(fleet.instance("old", properties), Database.class, Billing.class);
        fleet.calls(1);
        TestApp peer = start(fleet.instance("new", properties), Database.class, Billing.class);
        fleet.ended(1, Outcome.SKIPPED_TAKEN);

        old.close();

        fleet.ended(1, Outcome.SUCCEEDED);
        assertThat(peer.seen().soFar()).containsExactly("second");
        assertThat(fleet.ended(1, Outcome.ABANDONED)).singleElement().matches(JobRunDetails::willRunAgain);
        assertThat(Stream.of("handed_over", "abandoned", "lost")
                        .map(outcome -> peer.bean(MeterRegistry.class)
                                .get("lock.job.runs")
                                .tag("outcome", outcome)
                                .counter()
                                .count()))
                .containsExactly(1.0, 0.0, 0.0);
        EndpointClient.Reply job = jobsOf(peer).call("job", "job=billing");
        assertThat(job.at("$.runs[1].handedOver")).isEqualTo(true);
        assertThat(job.at("$.runs[0].cause")).isEqualTo("hand_over");
        assertThat(jobsOf(peer).call("jobs").all("$.unowned[*]")).isEmpty();
    }

    @Test
    void aTickThatFallsIntoARestartRunsLate() {
        TestApp old = fleet.start(
                fleet.instance("old").withBean(fleet.clockAt(Instant.parse("2020-12-31T23:00:00Z"))), Yearly.class);
        await().until(() -> fleet.redis().commands().exists("lock:{lock:yearly}:job") == 1);
        old.close();

        fleet.start(fleet.instance("new").withBean(fleet.clockAt(Instant.parse("2021-01-01T00:05:00Z"))), Yearly.class);

        assertThat(fleet.calls(1)).extracting(Fleet.Call::tick).containsExactly(Instant.parse("2021-01-01T00:00:00Z"));
    }

    @Test
    void anInstanceWithoutWorkersLeavesKeysToOthers() {
        fleet.start(fleet.instance("web", "lock.workers=0"), Fleet.Report.class)
                .bean(JobScheduler.class)
                .schedule("report", "acme", JobSchedule.once(Instant.now()));
        fleet.onlyCalls(0);

        fleet.start(fleet.instance("worker"), Fleet.Report.class);

        assertThat(fleet.calls(1)).extracting(Fleet.Call::instance).containsExactly("worker");
    }

    @Test
    void theKeysOfARenamedJobAreWarnedOfAndShowAsTrouble(CapturedOutput output) {
        TestApp old = fleet.start(fleet.instance("old", "lock.workers=0"), Fleet.Report.class);
        old.bean(JobScheduler.class)
                .schedule("report", "acme", JobSchedule.once(Instant.now().minusSeconds(60)));
        await().until(() -> fleet.redis().commands().exists("lock:{lock:report}:job") == 1);
        old.close();

        TestApp renamed = start(fleet.instance("new"), Renamed.class);

        await().untilAsserted(() -> {
            assertThat(output).contains("scheduled keys of job 'report'");
            assertThat(jobsOf(renamed).call("jobs").all("$.unowned[*].trouble")).containsExactly("overdue");
            assertThat(jobsOf(renamed).call("jobs", "limit=5").all("$.stranded[*]"))
                    .containsExactly("report");
        });
    }

    @Test
    void aRedisThatComesBackEmptyIsNoticed(CapturedOutput output) {
        TestApp app = start(fleet.instance("a", "lock.ttl=1s"), Fleet.Report.class, Losses.class);
        await().until(() -> fleet.redis().commands().exists("lock:{lock:report}:job") == 1);

        fleet.redis().commands().flushall();

        assertThat(app.seen().next(1)).containsExactly(new JobDataLostEvent("report"));
        await().untilAsserted(() -> {
            assertThat(output.getAll()).containsPattern("ERROR.*has lost the record of job 'report'");
            assertThat(app.bean(MeterRegistry.class)
                            .get("lock.job.data.lost")
                            .counter()
                            .count())
                    .isOne();
        });
    }

    private TestApp start(TestApp app, Class<?>... beans) {
        return fleet.start(
                app.with(EndpointClient.EXPOSED),
                Stream.concat(Stream.of(Observing.class), Stream.of(beans)).toArray(Class<?>[]::new));
    }

    private static EndpointClient jobsOf(TestApp app) {
        return new EndpointClient(app.bean(JobsEndpoint.class), null);
    }
}
