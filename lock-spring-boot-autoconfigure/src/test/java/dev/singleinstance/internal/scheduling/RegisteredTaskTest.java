package dev.singleinstance.internal.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.actuate.scheduling.ScheduledTasksEndpoint;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedDelayTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TriggerTask;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;
import reactor.core.publisher.Mono;

/** Tasks that the application registers by hand, and that call a job. */
@ExtendWith(OutputCaptureExtension.class)
@Tag("slow")
class RegisteredTaskTest {

    private static final String EVERY_SECOND = "* * * * * *";
    private static final String DAILY = "0 0 0 * * *";

    /** So long that no test meets the end of its first window, which began at the epoch. */
    private static final Duration PERIOD = Duration.ofDays(36_500);

    private static final Instant MIDNIGHT = Instant.parse("2020-01-01T00:00:00Z");

    @AutoClose
    private final TestApp app = new TestApp();

    private final AtomicInteger taskRuns = new AtomicInteger();

    static class Billing extends Probe {
        @SingleInstance(name = "job", ttl = "1s", reruns = 1, catchUpWithin = "${within:}")
        void run() {
            visit();
        }

        @SingleInstance(name = "tenant")
        void runFor(String tenant) {
            seen.add(tenant + " " + context.scheduledAt());
        }

        @SingleInstance(name = "outer")
        void around(Runnable work) {
            work.run();
        }
    }

    static class Tasks implements SchedulingConfigurer {
        final List<JobRunEvent> events = new CopyOnWriteArrayList<>();
        volatile ScheduledTaskRegistrar registrar;

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            this.registrar = registrar;
        }

        @EventListener
        void on(JobRunEvent event) {
            events.add(event);
        }
    }

    static class EverySecond extends Tasks {
        @Autowired
        Billing billing;

        @Autowired
        ThreadPoolTaskScheduler scheduler;

        @Value("${lag:0}")
        int lag;

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            scheduler.setClock(Clock.offset(Clock.systemUTC(), Duration.ofMillis(-lag)));
            registrar.addCronTask(billing::run, EVERY_SECOND);
        }
    }

    @Test
    void twoInstancesATenthOfASecondApartRunEachTickOnce() {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                TestApp one = new TestApp().on(redis).start(Billing.class, EverySecond.class);
                TestApp two = new TestApp().on(redis).with("lag=100").start(Billing.class, EverySecond.class)) {
            await().until(() -> two.bean(Tasks.class).events.size() >= 2);

            assertThat(Stream.concat(one.seen().soFar().stream(), two.seen().soFar().stream())
                            .map(visit -> ((Probe.Visit) visit).tick().orElseThrow()))
                    .isNotEmpty()
                    .doesNotHaveDuplicates();
        }
    }

    enum Kind {
        CRON(MIDNIGHT, "cron 0 0 0 * * * UTC"),
        CRON_IN_A_ZONE(MIDNIGHT, "cron 0 0 1 * * * Europe/Paris"),
        CUSTOM_TRIGGER(MIDNIGHT, "custom trigger"),
        RATE(Instant.EPOCH, "fixedRate " + PERIOD),
        PERIODIC_RATE(Instant.EPOCH, "fixedRate " + PERIOD),
        DELAY(null, "fixedDelay " + PERIOD),
        PERIODIC_DELAY(null, "fixedDelay " + PERIOD);

        final Instant tick;
        final String schedule;

        Kind(Instant tick, String schedule) {
            this.tick = tick;
            this.schedule = schedule;
        }
    }

    private ScheduledTask schedule(Kind kind, Runnable task) {
        ScheduledTaskRegistrar registrar = app.bean(Tasks.class).registrar;
        PeriodicTrigger periodic = new PeriodicTrigger(PERIOD);
        periodic.setFixedRate(kind == Kind.PERIODIC_RATE);
        return switch (kind) {
            case CRON -> registrar.scheduleCronTask(new CronTask(task, DAILY));
            case CRON_IN_A_ZONE ->
                registrar.scheduleTriggerTask(
                        new TriggerTask(task, new CronTrigger("0 0 1 * * *", ZoneId.of("Europe/Paris"))));
            case CUSTOM_TRIGGER -> registrar.scheduleTriggerTask(new TriggerTask(task, once(MIDNIGHT)));
            case RATE -> registrar.scheduleFixedRateTask(new FixedRateTask(task, PERIOD, Duration.ofMillis(1)));
            case DELAY -> registrar.scheduleFixedDelayTask(new FixedDelayTask(task, PERIOD, Duration.ZERO));
            case PERIODIC_RATE, PERIODIC_DELAY -> registrar.scheduleTriggerTask(new TriggerTask(task, periodic));
        };
    }

    /** On the scheduler's one thread the second task finds the lock free, so only its tick can stop it. */
    @ParameterizedTest
    @EnumSource
    void aTaskAddedLaterRunsOncePerTickObeysAPauseAndEndsWithItsHandle(Kind kind) {
        Billing billing = app.start(Billing.class, Tasks.class).bean(Billing.class);
        if (MIDNIGHT.equals(kind.tick)) {
            stopTheClockJustBefore(MIDNIGHT);
        }

        ScheduledTask first = schedule(kind, billing::run);
        awaitOutcomes(Outcome.SUCCEEDED);
        first.cancel(false);
        ScheduledTask second = schedule(kind, () -> billing.run());
        awaitOutcomes(Outcome.SUCCEEDED, Outcome.SKIPPED_TAKEN);
        app.bean(JobEngine.class).setPaused(job().id(), true).join();
        second.cancel(false);
        ScheduledTask third = schedule(kind, billing::run);
        awaitOutcomes(Outcome.SUCCEEDED, Outcome.SKIPPED_TAKEN, Outcome.SKIPPED_PAUSED);

        assertThat(app.seen().next(Probe.Visit.class).tick()).isEqualTo(Optional.ofNullable(kind.tick));
        assertThat(job().triggers().description()).contains(kind.schedule);
        third.cancel(false);
        assertThat(job().triggers().description()).isEmpty();
    }

    @Test
    void aTickThatFoundTheLockBusyCallsOnlyTheMethodAgain() {
        app.start(Billing.class, Tasks.class);
        try (Lease rival = app.tryAcquire("job").orElseThrow()) {
            schedule(Kind.RATE, this::countAndRun);
            awaitOutcomes(Outcome.SKIPPED_BUSY);
        }

        assertLateStartFor(Instant.EPOCH);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onceTheTaskHasFiredItsJobIsCaughtUpOrRerun(boolean catchesUp) {
        Instant today = Instant.now().minusSeconds(2).truncatedTo(ChronoUnit.DAYS);
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                TestApp closedFirst = app) {
            redis.commands()
                    .set(
                            "lock:{lock:job}:job",
                            ("v=1 rev=1 schedule=cron%200%200%200%20*%20*%20*%20UTC since=@ cron=@"
                                            + " | id=1 trigger=cron tick=@ by=dead start=@ outcome=running")
                                    .replace("@", MIDNIGHT.toString()));
            app.on(redis).with("within=" + (catchesUp ? "2d" : "")).start(Billing.class, Tasks.class);
            stopTheClockJustBefore(MIDNIGHT);

            schedule(Kind.CRON, this::countAndRun);

            assertLateStartFor(catchesUp ? today : MIDNIGHT);
        }
    }

    @Test
    void aTickForWhichTheTaskDidNotCallTheJobIsNotOwed() {
        Billing billing = app.start(Billing.class, Tasks.class).bean(Billing.class);
        app.bean(Tasks.class)
                .registrar
                .scheduleCronTask(new CronTask(
                        () -> {
                            if (taskRuns.incrementAndGet() == 1) {
                                billing.run();
                            }
                        },
                        EVERY_SECOND));
        Instant called = app.seen().next(Probe.Visit.class).tick().orElseThrow();
        await().until(() -> taskRuns.get() > 1);

        assertThat(job().triggers().nextAfter(called).orElseThrow()).isAfter(called.plusSeconds(1));
    }

    @Test
    void aMethodWithParametersAndWhatItCallsStayDirect(CapturedOutput output) {
        Billing billing = app.start(Billing.class, Tasks.class).bean(Billing.class);

        schedule(Kind.RATE, () -> billing.runFor("acme"));
        schedule(Kind.RATE, () -> billing.runFor("globex"));
        assertThat(app.seen().next(2)).containsExactlyInAnyOrder("acme Optional.empty", "globex Optional.empty");
        assertThat(output.getAll()).containsOnlyOnce("'tenant' takes arguments");

        schedule(Kind.RATE, () -> billing.around(billing::run));
        assertThat(app.seen().next(Probe.Visit.class).tick()).isEmpty();
    }

    @EnableAsync
    static class Others extends Probe {
        private final AtomicInteger attempts = new AtomicInteger();

        @Async
        @SingleInstance(name = "async")
        void inBackground() {
            visit();
        }

        @SingleInstance(name = "flaky")
        void failsOnce() {
            if (attempts.incrementAndGet() == 1) {
                throw new IllegalStateException();
            }
            visit();
        }
    }

    @Test
    void eachJobThatATaskCallsGetsTheTickEvenOnAnotherThread() {
        app.start(Billing.class, Others.class, Tasks.class);

        schedule(Kind.RATE, () -> {
            app.bean(Billing.class).run();
            app.bean(Others.class).inBackground();
        });

        assertThat(app.seen().next(2))
                .map(visit -> ((Probe.Visit) visit).tick())
                .containsOnly(Optional.of(Instant.EPOCH));
    }

    static class Reactive extends Probe {
        @SingleInstance(name = "reactive")
        Mono<Void> run() {
            return Mono.deferContextual(view -> {
                seen.add(view.get(LockContext.class).scheduledAt());
                return Mono.empty();
            });
        }
    }

    @Test
    void aReactiveJobKeepsItsTickAndIsSubscribedToWhenItStartsLate() {
        Reactive reactive = app.start(Reactive.class, Tasks.class).bean(Reactive.class);
        try (Lease rival = app.tryAcquire("reactive").orElseThrow()) {
            schedule(Kind.RATE, () -> reactive.run().block());
            awaitOutcomes(Outcome.SKIPPED_BUSY);
        }

        assertThat(app.seen().next(1)).containsExactly(Optional.of(Instant.EPOCH));
    }

    @Test
    void aFailedCallFailsTheRunEvenIfTheTaskGoesOn() {
        Others others = app.start(Others.class, Tasks.class).bean(Others.class);

        schedule(Kind.RATE, () -> {
            assertThatThrownBy(others::failsOnce).isInstanceOf(IllegalStateException.class);
            others.failsOnce();
            others.failsOnce();
        });

        awaitOutcomes(Outcome.FAILED);
        assertThat(app.seen().soFar()).hasSize(2);
    }

    static class CallsItself implements SchedulingConfigurer {
        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.addFixedRateTask(this::run, PERIOD);
        }

        @SingleInstance(name = "own")
        void run() {}
    }

    @Test
    void setUpsThatCannotRunOncePerTickAreWarnedOf(CapturedOutput output) {
        Billing billing =
                app.start(Billing.class, Tasks.class, CallsItself.class).bean(Billing.class);
        assertThat(output).contains("CallsItself.run is on a SchedulingConfigurer");

        app.bean(Tasks.class)
                .registrar
                .scheduleTriggerTask(new TriggerTask(billing::run, once(MIDNIGHT.plusMillis(123))));

        app.seen().next(Probe.Visit.class);
        assertThat(output).contains("'job' has a trigger that seems to count from this instance's clock");
    }

    static class Unguarded implements SchedulingConfigurer {
        final Trigger trigger = once(MIDNIGHT);
        final Runnable work = () -> {};
        final TriggerTask custom = new TriggerTask(work, trigger);
        final CronTask cron = new CronTask(work, "0 0 0 29 2 *");

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.addTriggerTask(custom);
            registrar.addCronTask(cron);
        }
    }

    @Test
    void actuatorSeesTheApplicationsOwnTasks() {
        Unguarded given = app.start(Unguarded.class).bean(Unguarded.class);
        ScheduledTaskHolder holder = app.bean(ScheduledTaskHolder.class);
        await().until(() ->
                given.custom.getLastExecutionOutcome().status().name().equals("SUCCESS"));

        var shown = new ScheduledTasksEndpoint(List.of(holder)).scheduledTasks();

        assertThat(holder.getScheduledTasks()).map(ScheduledTask::getTask).containsExactly(given.custom, given.cron);
        assertThat(shown.getCustom())
                .singleElement()
                .hasFieldOrPropertyWithValue("trigger", given.trigger.toString())
                .hasFieldOrPropertyWithValue("runnable.target", given.work.toString());
        assertThat(shown.getCron().get(0).getNextExecution().getTime()).isInTheFuture();
    }

    private static Trigger once(Instant instant) {
        return context -> context.lastScheduledExecution() == null ? instant : null;
    }

    /** A daily cron then fires at once for that midnight, and not again. */
    private void stopTheClockJustBefore(Instant midnight) {
        app.bean(ThreadPoolTaskScheduler.class).setClock(Clock.fixed(midnight.minusMillis(1), ZoneOffset.UTC));
    }

    private void countAndRun() {
        taskRuns.incrementAndGet();
        app.bean(Billing.class).run();
    }

    private void assertLateStartFor(Instant tick) {
        Probe.Visit visit = app.seen().next(Probe.Visit.class);
        assertThat(visit.tick()).contains(tick);
        assertThat(visit.thread()).startsWith("scheduling-");
        assertThat(taskRuns).hasValue(1);
    }

    private void awaitOutcomes(Outcome... outcomes) {
        await().pollInterval(Duration.ofMillis(5))
                .untilAsserted(() -> assertThat(app.bean(Tasks.class).events)
                        .map(JobRunEvent::outcome)
                        .containsExactlyInAnyOrder(outcomes));
    }

    private Job job() {
        return app.bean(JobEngine.class).registry().find("job").orElseThrow();
    }
}
