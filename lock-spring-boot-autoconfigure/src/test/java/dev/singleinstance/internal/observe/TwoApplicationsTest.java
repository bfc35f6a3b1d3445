package dev.singleinstance.internal.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobKey;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.health.contributor.Status;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.scheduling.annotation.Scheduled;

/** Two applications on one Redis, each with a job called cleanup. */
@Tag("slow")
class TwoApplicationsTest {
    private static final String RECORD = "lock:{lock:cleanup}:job";

    @AutoClose
    private final RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);

    static class Cleanup extends Probe {
        @Scheduled(cron = "${cron:0 0 0 29 2 *}")
        @SingleInstance(name = "cleanup", ttl = "1s")
        void run() {
            visit();
        }
    }

    static class KeyedCleanup {
        @SingleInstance(name = "cleanup")
        void run(@JobKey String tenant) {}
    }

    @ParameterizedTest
    @ValueSource(classes = {Cleanup.class, KeyedCleanup.class})
    void theSecondDoesNotStartUntilItSaysWhichItIs(Class<?> job) {
        try (TestApp shop = named("shop").start(job)) {
            await().untilAsserted(() -> assertThat(redis.commands().get(RECORD)).contains("app=shop"));
            named("shop").start(job).close();
            assertThatThrownBy(() -> named("mail").start(job))
                    .satisfies(failure -> assertThat(NestedExceptionUtils.getMostSpecificCause(failure))
                            .hasMessageContainingAll(
                                    "'cleanup'", "'shop'", "'mail'", "own lock.key-prefix", "'lock:'"));
            assertThatThrownBy(() -> new TestApp().on(redis).start(job))
                    .hasStackTraceContaining("belongs to application");
            named("mail").with("lock.key-prefix=mail:").start(job).close();
            named("mail").withVariables("LOCK_KEYPREFIX=lock:").start(job).close();
        }
    }

    @Test
    void ifTheStoreWasDownAtStartUpTheJobDoesNotRunAndHealthSaysWhy() {
        redis.commands().set(RECORD, "v=1 rev=1 app=shop");
        redis.freeze();
        try (TestApp mail = named("mail")
                .with("cron=* * * * * *", "lock.command-timeout=500ms")
                .start(Cleanup.class, ObserveTest.Observing.class)) {
            redis.thaw();
            assertThat(mail.seen().next(IllegalStateException.class)).hasMessageContaining("'shop'");
            var health = mail.bean(StoreHealth.class).health();
            assertThat(health.getStatus()).isEqualTo(Status.DOWN);
            assertThat(health.getDetails().get("error")).asString().contains("'shop'", "lock.key-prefix");
            assertThat(redis.commands().get(RECORD)).isEqualTo("v=1 rev=1 app=shop");
        }
    }

    private TestApp named(String name) {
        return new TestApp().on(redis).with("spring.application.name=" + name);
    }
}
