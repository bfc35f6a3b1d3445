package dev.singleinstance.internal.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.ObserveAutoConfiguration;
import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.Ports;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.TestApp;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;

/** The shipped alerts and the manual's advice on Prometheus, against Prometheus's own tools. */
class AlertsTest {

    private static final Path RULES = Path.of("../docs/alerts.yml");
    private static final Path MANUAL = Path.of("../docs/reference/monitoring.md");

    @ImportAutoConfiguration(ObserveAutoConfiguration.class)
    static class Exporting {
        @Bean
        PrometheusMeterRegistry meters(ObjectProvider<MeterFilter> filters) {
            PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            filters.forEach(meters.config()::meterFilter);
            new UptimeMetrics().bindTo(meters);
            return meters;
        }

        @Bean
        ObservationRegistry observations(MeterRegistry meters) {
            ObservationRegistry registry = ObservationRegistry.create();
            registry.observationConfig()
                    .observationHandler(
                            DefaultMeterObservationHandler.builder(meters).build());
            return registry;
        }

        @Bean
        SchedulingConfigurer observedTasks(ObservationRegistry observations) {
            return registrar -> registrar.setObservationRegistry(observations);
        }
    }

    static class Renaming {
        @Bean
        MeterFilter jobTagForPrometheus() {
            return MeterFilter.renameTag("lock.job", "job", "exported_job");
        }
    }

    static class TwoJobs {
        @Scheduled(fixedDelay = 20)
        @SingleInstance(name = "one")
        void one() {}

        @SingleInstance(name = "other")
        void other() {}
    }

    @TempDir
    Path folder;

    @Test
    void theRulesFireWhenTheyShould() throws Exception {
        String promtool = program("promtool");
        Files.copy(RULES, folder.resolve("alerts.yml"));
        Files.writeString(folder.resolve("own-rule.yml"), ruleInTheManual());
        Path cases = Files.copy(Path.of("src/test/resources/alerts-test.yml"), folder.resolve("cases.yml"));

        ChildProcess test =
                ChildProcess.start(List.of(promtool, "test", "rules", cases.toString()), folder.resolve("log"));

        test.awaitOutput("SUCCESS");
        assertThat(test.output()).doesNotContain("FAILED", "WARNING");
    }

    @Test
    void theRulesNameOnlyWhatIsExported() throws IOException {
        String rules = Files.readString(RULES) + ruleInTheManual();
        String exported = scrape(Exporting.class, TwoJobs.class);

        assertThat(matches("(?<![:\\w])(lock|process)_\\w+", rules).map(MatchResult::group))
                .contains("lock_job_due_seconds", "lock_job_missed_total")
                .allSatisfy(metric -> assertThat(exported).containsPattern("(?m)^" + metric + "[{ ]"));
        assertThat(matches("(outcome|cause)[=!~]+\"(.+?)\"", rules)
                        .flatMap(label -> Stream.of(label.group(2).split("\\|", -1))
                                .map(value -> label.group(1) + "=\"" + value + "\"")))
                .contains("cause=\"paused\"", "outcome=\"abandoned\"")
                .allSatisfy(label -> assertThat(exported).contains(label));
    }

    @Test
    void pushgatewayAcceptsThePushOnlyWithTheTagRenamed() throws Exception {
        assertThat(Files.readString(MANUAL)).contains("MeterFilter.renameTag(\"lock.job\", \"job\", \"exported_job\")");
        String address = RedisServer.HOST + ":" + Ports.free();
        ChildProcess gateway = ChildProcess.start(
                List.of(program("prometheus-pushgateway"), "--web.listen-address=" + address, "--persistence.file="),
                folder.resolve("log"));
        try {
            String plain = scrape(Exporting.class, TwoJobs.class);
            String renamed = scrape(Exporting.class, TwoJobs.class, Renaming.class);
            String pushed = scrape(
                    new TestApp().with("management.prometheus.metrics.export.pushgateway.enabled=true"),
                    Exporting.class,
                    TwoJobs.class);
            gateway.awaitOutput("Listening on");

            assertThat(push(address, plain)).isEqualTo(400);
            for (String metrics : List.of(renamed, pushed)) {
                assertThat(push(address, metrics)).isEqualTo(200);
                assertThat(metrics).contains("exported_job=\"one\"").doesNotContainPattern("[{,]job=");
            }
        } finally {
            gateway.kill();
        }
    }

    @Test
    void aFixedDelayCanBeOverdueToo() {
        try (TestApp app = new TestApp().start(Exporting.class, TwoJobs.class)) {
            MeterRegistry meters = app.bean(MeterRegistry.class);

            await().until(() ->
                    meters.get("lock.job.due").tag("job", "one").timeGauge().value() > 0);
        }
    }

    @Test
    void springsOwnMeterCountsASkipAsASuccess() {
        try (TestApp app = new TestApp().start(Exporting.class, TwoJobs.class)) {
            MeterRegistry meters = app.bean(MeterRegistry.class);
            app.bean(JobScheduler.class).job("one").pause();

            await().untilAsserted(() -> assertThat((double) meters.get("tasks.scheduled.execution")
                            .tag("outcome", "SUCCESS")
                            .timer()
                            .count())
                    .isGreaterThan(3
                            + meters.get("lock.job.runs")
                                    .tags("job", "one", "outcome", "succeeded")
                                    .counter()
                                    .count()));
        }
    }

    private static String scrape(Class<?>... beans) {
        return scrape(new TestApp(), beans);
    }

    private static String scrape(TestApp unstarted, Class<?>... beans) {
        try (TestApp app = unstarted.start(beans)) {
            app.bean(TwoJobs.class).other();
            return app.bean(PrometheusMeterRegistry.class).scrape();
        }
    }

    private static int push(String address, String metrics) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + address + "/metrics/job/app"))
                .version(HttpClient.Version.HTTP_1_1)
                .PUT(HttpRequest.BodyPublishers.ofString(metrics))
                .build();
        return HttpClient.newHttpClient()
                .send(request, HttpResponse.BodyHandlers.discarding())
                .statusCode();
    }

    private static String ruleInTheManual() throws IOException {
        return matches("(?s)```yaml\\R(groups:.*?)```", Files.readString(MANUAL))
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    private static Stream<MatchResult> matches(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results();
    }

    /** If it is missing the calling test is skipped, or fails when {@code CI=true}. */
    private static String program(String name) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(place -> Path.of(place, name))
                .filter(Files::isExecutable)
                .map(Path::toString)
                .findFirst()
                .orElseGet(() -> {
                    String message = name + " is not on the PATH. .ci/run shows how to get it from Debian's packages.";
                    assertThat(System.getenv("CI")).as(message).isNotEqualTo("true");
                    return abort(message);
                });
    }
}
