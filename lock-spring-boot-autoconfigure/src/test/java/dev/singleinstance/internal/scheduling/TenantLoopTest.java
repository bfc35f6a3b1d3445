package dev.singleinstance.internal.scheduling;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockLostException;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.internal.scheduling.RegisteredTaskTest.Tasks;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Seen;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedRateTask;
import reactor.core.publisher.Mono;

/** A registered task that calls its job once for each tenant, which it passes in a thread-local. */
@Tag("slow")
class TenantLoopTest {
    private static final List<String> TENANTS = List.of("acme", "globex", "initech");
    private static final ThreadLocal<String> tenant = new ThreadLocal<>();

    @AutoClose
    private final TestApp app = new TestApp();

    private final Calls calls = new Calls();

    record Call(String instance, String tenant, Instant tick, int attempt) {}

    static final class Calls {
        final List<Call> all = new CopyOnWriteArrayList<>();
        volatile Consumer<Call> body = call -> {};
    }

    @EnableAsync
    static class Billing {
        private final AtomicInteger inside = new AtomicInteger();

        @Autowired
        Calls calls;

        @Autowired
        LockContext context;

        @Autowired
        Seen seen;

        @Value("${lock.instance-id:}")
        String instance;

        @SingleInstance(name = "job", ttl = "1s")
        void bill() {
            Call call = new Call(instance, tenant.get(), context.scheduledAt().orElseThrow(), context.attempt());
            calls.all.add(call);
            calls.body.accept(call);
        }

        @WithLock(name = "job")
        void export() {
            seen.add("exported");
        }

        @WithLock(name = "job")
        CompletableFuture<String> exportUntil(CompletableFuture<String> end) {
            return end;
        }

        @Async
        @SingleInstance(name = "async")
        void billInBackground() throws InterruptedException {
            seen.add(inside.incrementAndGet());
            Thread.sleep(50);
            inside.decrementAndGet();
        }

        @SingleInstance(name = "reactive", ttl = "1s")
        Mono<Void> billReactively() {
            return Mono.empty();
        }
    }

    @Test
    void theInstanceThatWinsATickServesEveryTenant() {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                TestApp one = start(new TestApp().on(redis).with("lock.instance-id=one"));
                TestApp two = start(new TestApp().on(redis).with("lock.instance-id=two"))) {
            for (TestApp each : List.of(one, two)) {
                each.bean(Tasks.class).registrar.scheduleCronTask(new CronTask(loopOf(each), "* * * * * *"));
            }
            await().until(() -> calls.all.size() >= 3 * TENANTS.size());
        }
        assertThat(calls.all.stream().collect(groupingBy(Call::tick)).values()).allSatisfy(tick -> {
            assertThat(tick).map(Call::tenant).isEqualTo(TENANTS);
            assertThat(tick).map(Call::instance).containsOnly(tick.get(0).instance());
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"acme", "globex"})
    void aRetryRepeatsTheWholeTask(String failing) {
        start(app.with("lock.jobs.job.retries=1", "lock.jobs.job.retry-delay=10ms"));
        calls.body = call ->
                assertThat(call.attempt() > 1 || !call.tenant().equals(failing)).isTrue();
        once(loopOf(app));
        awaitOutcomes(Outcome.FAILED, Outcome.SUCCEEDED);
        assertThat(calls.all)
                .map(call -> call.tenant() + call.attempt())
                .endsWith(failing + 1, "acme2", "globex2", "initech2");
    }

    @Test
    void aLoopWhoseFirstCallIsSkippedStartsLateAsAWhole() {
        Billing billing = start(app).bean(Billing.class);
        Lease rival = app.tryAcquire("job").orElseThrow();
        once(() -> forEachTenant(() -> {
            billing.bill();
            rival.close();
        }));
        awaitOutcomes(Outcome.SKIPPED_BUSY, Outcome.SUCCEEDED);
        assertThat(calls.all).map(Call::tenant).isEqualTo(TENANTS);
    }

    @Test
    void aLostLeaseEndsTheLoop() {
        start(app.with("lock.jobs.job.max-runtime=300ms", "lock.jobs.job.interrupt-on-loss=false"));
        LockContext context = app.bean(LockContext.class);
        calls.body = call -> {
            Lease lease = context.lease();
            await().until(() -> !lease.isHeld());
        };
        once(loopOf(app));
        app.seen().next(LockLostException.class);
        awaitOutcomes(Outcome.LOST);
        assertThat(calls.all).hasSize(1);
    }

    @Test
    void aLeaseThatIsLostBetweenTheFirstTwoCallsIsNoSuccess() {
        Billing billing = start(app).bean(Billing.class);
        AtomicReference<Lease> lease = new AtomicReference<>();
        calls.body = call -> lease.set(app.bean(LockContext.class).lease());
        once(() -> forEachTenant(() -> {
            billing.bill();
            LockStore store = app.bean(LockStore.class);
            store.evict("job", store.inspect("job").join().holders().get(0).digest())
                    .join();
            await().until(() -> !lease.get().isHeld());
        }));
        awaitOutcomes(Outcome.LOST);
    }

    @Test
    void theTaskCanTakeTheJobsLockAfterItsCall() {
        Billing billing = start(app).bean(Billing.class);
        once(() -> {
            billing.bill();
            billing.export();
        });
        assertThat(app.seen().next(1)).containsExactly("exported");
        awaitOutcomes(Outcome.SUCCEEDED);
    }

    @Test
    void aStageThatTheTaskBeganUnderTheJobsLockKeepsIt() {
        Billing billing = start(app).bean(Billing.class);
        CompletableFuture<String> end = new CompletableFuture<>();

        once(() -> {
            billing.bill();
            app.seen().add(billing.exportUntil(end));
        });
        app.seen().next(1);
        // The scheduler has one thread, so this comes after the task has returned.
        once(() -> app.seen().add(app.isFree("job")));

        assertThat(app.seen().next(1)).containsExactly(false);
        end.complete("exported");
        awaitOutcomes(Outcome.SUCCEEDED);
    }

    @Test
    void whatATaskDoesAfterItsOnlyCallCannotMakeThatRunLost() {
        Billing billing = start(app.with("lock.jobs.job.max-runtime=500ms")).bean(Billing.class);
        once(() -> {
            billing.bill();
            awaitOutcomes(Outcome.SUCCEEDED);
            app.seen().add("the task went on");
        });
        assertThat(app.seen().next(1)).containsExactly("the task went on");
    }

    @Test
    void asynchronousCallsTakeTurnsInOneRun() {
        Billing billing = start(app).bean(Billing.class);
        once(() -> forEachTenant(() -> {
            try {
                billing.billInBackground();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }));
        awaitOutcomes(Outcome.SUCCEEDED);
        assertThat(app.seen().soFar()).containsExactly(1, 1, 1);
    }

    @Test
    void aCallThatNeverArrivesFailsTheRunAndFreesTheLock() {
        Billing billing = start(app).bean(Billing.class);
        once(() -> List.of(billing.billReactively(), billing.billReactively())
                .get(0)
                .block());
        awaitOutcomes(Outcome.FAILED);
        assertThat(app.isFree("reactive")).isTrue();
    }

    @Test
    void twoTasksWithOneScheduleAreRefused() {
        Billing billing = start(app).bean(Billing.class);
        once(billing::bill);
        once(billing::bill);
        assertThat(app.seen().next(IllegalStateException.class)).hasMessageContainingAll("'job'", "@JobKey");
    }

    private TestApp start(TestApp given) {
        return given.withBean(calls).start(Billing.class, Tasks.class);
    }

    private void once(Runnable task) {
        app.bean(Tasks.class)
                .registrar
                .scheduleFixedRateTask(new FixedRateTask(task, Duration.ofDays(36_500), Duration.ofMillis(1)));
    }

    private static Runnable loopOf(TestApp app) {
        Billing billing = app.bean(Billing.class);
        return () -> forEachTenant(billing::bill);
    }

    private static void forEachTenant(Runnable call) {
        for (String next : TENANTS) {
            tenant.set(next);
            try {
                call.run();
            } finally {
                tenant.remove();
            }
        }
    }

    private void awaitOutcomes(Outcome... outcomes) {
        await().untilAsserted(() -> assertThat(app.bean(Tasks.class).events)
                .map(JobRunEvent::outcome)
                .containsExactly(outcomes));
    }
}
