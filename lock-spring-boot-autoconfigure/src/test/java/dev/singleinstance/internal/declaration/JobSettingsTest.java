package dev.singleinstance.internal.declaration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.TestApp;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Method;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.annotation.AliasFor;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.ReflectionUtils;

/** How annotations and properties become a job's settings. */
@ExtendWith(OutputCaptureExtension.class)
class JobSettingsTest {

    @AutoClose
    private final TestApp app = new TestApp();

    @Retention(RetentionPolicy.RUNTIME)
    @Scheduled(fixedRateString = "1h")
    @SingleInstance
    @interface HourlyJob {
        @AliasFor(annotation = SingleInstance.class, attribute = "name")
        String value();
    }

    @Retention(RetentionPolicy.RUNTIME)
    @HourlyJob("twice-composed")
    @interface Cleanup {}

    static class Composed extends Probe {
        @HourlyJob("${tenant}-report")
        void report() {
            visit();
        }

        @Cleanup
        void clean() {
            visit();
        }

        @Scheduled(fixedRateString = "1h")
        @SingleInstance
        void unnamed() {
            visit();
        }
    }

    @Test
    void namesComeFromComposedAnnotationsPlaceholdersOrTheMethod() {
        app.with("tenant=acme").start(Composed.class);

        assertThat(app.seen().next(3))
                .map(Probe.Visit.class::cast)
                .allMatch(visit -> visit.locked() && visit.tick().isPresent())
                .map(Probe.Visit::name)
                .containsExactlyInAnyOrder("acme-report", "twice-composed", Composed.class.getName() + ".unnamed");
    }

    static class Billing {
        @SingleInstance(name = "${job:billing-run}", ttl = "${billing.ttl:40s}", maxRuntime = "PT1H")
        void bill() {}
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            billing-run | unrelated=1                                | PT40S PT1H true
            billing-run | billing.ttl=2m                             | PT2M PT1H true
            billing-run | lock.jobs.billing-run.ttl=5s               | PT5S PT1H true
            billing-run | lock.jobs.billing-run.max-runtime=2h       | PT40S PT2H true
            billing-run | lock.jobs.billing-run.maxRuntime=          | PT40S none true
            billing-run | lock.jobs.billing-run.interrupt-on-loss=no | PT40S PT1H false
            a.B$C.run   | lock.jobs[a.B$C.run].ttl=5s                | PT5S PT1H true
            a.B$C.run   | lock.jobs.a.B$C.run.ttl=5s                 | PT5S PT1H true
            größe       | lock.jobs[größe].ttl=5s                    | PT5S PT1H true
            """)
    void propertiesOverrideTheAnnotation(String job, String property, String expected, CapturedOutput output) {
        app.with("job=" + job, property).start(Billing.class);

        assertThat(settings()).isEqualTo(expected);
        assertThat(output).doesNotContain("WARN");
    }

    @ParameterizedTest
    @ValueSource(strings = {"LOCK_JOBS_BILLING_RUN_MAX_RUNTIME", "LOCK_JOBS_BILLINGRUN_MAXRUNTIME"})
    void environmentVariableOverridesTheProperty(String variable, CapturedOutput output) {
        app.with("lock.jobs.billing-run.max-runtime=2h")
                .withVariables(variable + "=3h")
                .start(Billing.class);

        assertThat(settings()).isEqualTo("PT40S PT3H true");
        assertThat(output).doesNotContain("WARN");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lock.jobs.biling-run.ttl", "lock.jobs.billing-run.tll", "lock.jobs.billing-run"})
    void warnsOfAnOverrideThatMatchesNothing(String property, CapturedOutput output) {
        app.with(property + "=5s").start(Billing.class);

        assertThat(output).containsPattern("WARN.*Property '" + property + "' has no effect");
    }

    @Lazy
    static class LazyBilling extends Billing {}

    @Test
    void overrideOfALazyBeansJobIsNoCauseForAWarning(CapturedOutput output) {
        app.with("lock.jobs.billing-run.ttl=5s").start(LazyBilling.class);

        assertThat(output).doesNotContain("WARN");
    }

    @Test
    void warnsOfScheduledJobsWhenSchedulingIsOff(CapturedOutput output) {
        app.withoutScheduling().with("tenant=acme").start(Composed.class, Billing.class);

        assertThat(output)
                .containsPattern("WARN.*'acme-report'.*@EnableScheduling")
                .doesNotContain("billing-run");
    }

    private String settings() {
        Method bill = ReflectionUtils.findMethod(Billing.class, "bill");
        JobSettings settings = app.bean(JobMethods.class)
                .job(new GuardedMethod(Billing.class, bill))
                .settings();
        return settings.request().ttl().orElseThrow() + " "
                + settings.request().maxHold().map(Duration::toString).orElse("none") + " "
                + settings.interruptOnLoss();
    }
}
