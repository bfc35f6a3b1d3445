package dev.singleinstance.members;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.members.Fleet.Call;
import dev.singleinstance.members.Fleet.Report;
import dev.singleinstance.members.Fleet.Script;
import jakarta.annotation.PostConstruct;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The methods that can handle keys, and how they share an instance's workers. */
@ExtendWith(OutputCaptureExtension.class)
class KeyedMethodTest {

    @AutoClose
    private final Fleet fleet = new Fleet();

    static class Reactive {
        @Autowired
        private Script script;

        @SingleInstance(name = "report")
        Mono<Boolean> run(@JobKey String tenant) {
            return Mono.deferContextual(context -> Mono.fromCallable(() -> {
                        script.play(tenant, context.get(LockContext.class));
                        return true;
                    })
                    .subscribeOn(Schedulers.boundedElastic()));
        }
    }

    static class Staged {
        @Autowired
        private Script script;

        @Autowired
        private LockContext context;

        private record Copy(Lease lease, Optional<Instant> scheduledAt, int attempt) implements LockContext {}

        @SingleInstance(name = "report")
        CompletableFuture<Boolean> run(@JobKey String tenant) {
            Copy copy = new Copy(context.lease(), context.scheduledAt(), context.attempt());
            return Mono.fromCallable(() -> {
                        script.play(tenant, copy);
                        return true;
                    })
                    .subscribeOn(Schedulers.boundedElastic())
                    .toFuture();
        }
    }

    @EnableAsync
    static class Asynchronous {}

    static class OnAnExecutor {
        @Autowired
        private Script script;

        @Async
        @SingleInstance(name = "report")
        void run(@JobKey String tenant) throws InterruptedException {
            script.play(tenant);
        }
    }

    interface Handler {
        @SingleInstance(name = "report")
        void run(@JobKey String tenant) throws InterruptedException;
    }

    static class Inheriting implements Handler {
        @Autowired
        private Script script;

        @Override
        public void run(String tenant) throws InterruptedException {
            script.play(tenant);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Reactive.class, Staged.class, OnAnExecutor.class, Inheriting.class})
    void aRunKeepsItsWorkerUntilItEndsAndItsFailureIsRetried(Class<?> handler) {
        JobScheduler scheduler = fleet.start(
                        fleet.instance(
                                "a",
                                "lock.workers=1",
                                "lock.jobs.report.retries=1",
                                "lock.jobs.report.retry-delay=10ms"),
                        Asynchronous.class,
                        handler)
                .bean(JobScheduler.class);
        fleet.holdIf(call -> true);
        scheduler.schedule("report", "first", now());
        fleet.calls(1);
        scheduler.schedule("report", "second", now());
        fleet.onlyCalls(1);

        fleet.failIf(call -> call.attempt() == 1);
        fleet.release();

        fleet.ended(2, Outcome.SUCCEEDED);
        assertThat(fleet.calls())
                .extracting(Call::key, Call::attempt)
                .containsExactly(tuple("first", 1), tuple("second", 1), tuple("second", 2));
    }

    static class SchedulesItself {
        @Autowired
        private Script script;

        @Autowired
        private JobScheduler scheduler;

        @PostConstruct
        void schedule() {
            scheduler.schedule("own", "itself", now());
            scheduler.schedule("report", "a later bean", now());
        }

        @SingleInstance(name = "own")
        void run(@JobKey String tenant) throws InterruptedException {
            script.play(tenant);
        }
    }

    @Test
    void aBeanCanScheduleWhileTheApplicationStarts() {
        fleet.start(fleet.instance("a"), SchedulesItself.class, Report.class);

        assertThat(fleet.calls(2)).extracting(Call::key).containsExactlyInAnyOrder("itself", "a later bean");
    }

    static class Urgent {
        @Autowired
        private Script script;

        @SingleInstance(name = "urgent")
        void run(@JobKey String tenant) throws InterruptedException {
            script.play(tenant);
        }
    }

    @Test
    void aJobWithManyKeysDueDoesNotHoldUpAnother() {
        JobScheduler scheduler = fleet.start(fleet.instance("a", "lock.workers=2"), Report.class, Urgent.class)
                .bean(JobScheduler.class);
        fleet.holdIf(call -> true);
        IntStream.range(0, 5000).forEach(key -> scheduler.schedule("report", "tenant-" + key, now()));
        fleet.calls(2);
        scheduler.schedule("urgent", "the one", now());

        fleet.onCall(call -> Thread.sleep(20));
        fleet.release();

        fleet.calls(60);
        assertThat(fleet.calls().subList(0, 60)).extracting(Call::key).contains("the one");
    }

    static class TwoParameters {
        @SingleInstance(name = "bad")
        void run(@JobKey String tenant, String more) {}
    }

    static class AlsoSharded {
        @SingleInstance(name = "bad", shards = 2)
        void run(@JobKey String tenant) {}
    }

    @ParameterizedTest
    @ValueSource(classes = {TwoParameters.class, AlsoSharded.class})
    void aMethodThatCannotHandleKeysStopsTheStart(Class<?> bean) {
        assertThatThrownBy(() -> fleet.start(fleet.instance("a"), bean))
                .rootCause()
                .hasMessageContainingAll(bean.getSimpleName(), bean == AlsoSharded.class ? "shards" : "@JobKey");
    }

    @Test
    void theNumberOfWorkersIsNotNegative() {
        assertThatThrownBy(() -> fleet.start(fleet.instance("a", "lock.workers=-1"), Report.class))
                .hasStackTraceContaining("lock.workers");
    }

    static class Templated {
        @SingleInstance(name = "tenant:#{#id}")
        void run(String id) {}
    }

    @Test
    void aNameThatLooksLikeATemplateGetsAWarning(CapturedOutput output) {
        fleet.start(fleet.instance("a"), Templated.class);

        assertThat(output.getAll().lines())
                .anySatisfy(line -> assertThat(line).contains("WARN", "tenant:#{#id}", "@JobKey"));
    }

    private static JobSchedule now() {
        return JobSchedule.once(Instant.now());
    }
}
