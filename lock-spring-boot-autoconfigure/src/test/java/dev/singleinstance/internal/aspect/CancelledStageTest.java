package dev.singleinstance.internal.aspect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import reactor.core.publisher.Mono;

/** A caller gives up on the stage that a guarded method returned. */
class CancelledStageTest {

    private static final Duration SOON = Duration.ofSeconds(10);

    @EnableAsync
    static class Outcomes {
        final List<JobRunEvent.Outcome> seen = new CopyOnWriteArrayList<>();

        @EventListener
        void ended(JobRunEvent event) {
            seen.add(event.outcome());
        }
    }

    static class Service {

        @WithLock(name = "lock")
        CompletableFuture<String> lock(CompletableFuture<String> work) {
            return work;
        }

        @SingleInstance(name = "job")
        CompletionStage<String> job(CompletionStage<String> work) {
            return work;
        }

        @Async
        @WithLock(name = "async")
        Future<String> async(CompletableFuture<Thread> entered, CompletableFuture<String> work) {
            entered.complete(Thread.currentThread());
            return work;
        }
    }

    @AutoClose
    private final TestApp app = new TestApp().start(Service.class, Outcomes.class, ManualTime.class);

    private final Service service = app.bean(Service.class);
    private final ManualTime time = app.bean(ManualTime.class);
    private final CompletableFuture<String> work = new CompletableFuture<>();

    @ParameterizedTest
    @CsvSource({"lock,cancel", "lock,timeout", "lock,dispose", "job,cancel", "job,timeout", "job,dispose"})
    void theLockIsHeldUntilTheMethodsOwnStageEnds(String name, String how) {
        CompletableFuture<String> result =
                name.equals("job") ? service.job(work).toCompletableFuture() : service.lock(work);

        switch (how) {
            case "cancel" -> result.cancel(true);
            case "timeout" -> assertThat(result.orTimeout(1, MILLISECONDS)).failsWithin(SOON);
            default -> Mono.fromFuture(result).subscribe().dispose();
        }

        assertThat(result).isCompletedExceptionally();
        assertHeldUntilTheWorkEnds(name);
        if (name.equals("job")) {
            assertThat(app.bean(Outcomes.class).seen).containsExactly(JobRunEvent.Outcome.SUCCEEDED);
        }
    }

    @Test
    void soItIsWhenTheCancelInterruptsAnAsyncThread() {
        CompletableFuture<Thread> entered = new CompletableFuture<>();
        Future<String> result = service.async(entered, work);
        assertThat(entered).succeedsWithin(SOON);
        await().until(() -> work.getNumberOfDependents() > 0);

        assertThat(result.cancel(true)).isTrue();

        await().until(() -> List.of(entered.join().getStackTrace()).toString().contains("getTask"));
        assertHeldUntilTheWorkEnds("async");
    }

    private void assertHeldUntilTheWorkEnds(String name) {
        time.advance(0);
        assertThat(work).isNotDone();
        assertThat(app.isFree(name)).isFalse();

        work.complete("done");
        time.advance(0);
        assertThat(app.isFree(name)).isTrue();
    }
}
