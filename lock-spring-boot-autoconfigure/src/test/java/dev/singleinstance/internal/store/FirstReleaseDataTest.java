package dev.singleinstance.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.run.RunDetails;
import dev.singleinstance.testing.EtcdCluster;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Seen;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.io.IOException;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.context.event.EventListener;
import org.springframework.core.io.ClassPathResource;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Starts an application on what the first release, commit b717f1b, left in a store when it was killed. The files in
 * {@code first-release} have each key on one line and its value on the next, as that release wrote them but for the year.
 */
class FirstReleaseDataTest {

    /** The rate is so slow that its only tick is the epoch. */
    static class Jobs {
        private final Seen seen;

        Jobs(Seen seen) {
            this.seen = seen;
        }

        @Scheduled(fixedRate = 36_500, timeUnit = DAYS)
        @SingleInstance(name = "killed", reruns = 1)
        public void killed() {}

        @Scheduled(fixedRate = 36_500, timeUnit = DAYS)
        @SingleInstance(name = "done/{eu} 100%")
        public void done() {}

        @Scheduled(cron = "* * * * * *", zone = "UTC")
        @SingleInstance(name = "paused")
        public void paused() {}

        @EventListener
        public void ended(RunDetails run) {
            seen.add(run.event().job() + " " + run.event().outcome() + " " + run.attempt());
        }
    }

    @Test
    void onRedis() throws IOException {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                TestApp app = new TestApp().on(redis)) {
            load("redis", redis.commands()::set);
            carriesOn(app, () -> redis.commands().get("lock:{lock:paused}:job"));
        }
    }

    @Test
    void onEtcd() throws IOException {
        try (EtcdCluster etcd = new EtcdCluster(1);
                TestApp app = new TestApp().with(etcd.properties(0))) {
            load("etcd", (key, value) -> etcd.ctl(0, "put", key, value));
            carriesOn(app, () -> etcd.ctl(0, "get", "lock:jobs/paused"));
        }
    }

    private static void carriesOn(TestApp app, Supplier<String> recordOfPaused) {
        app.with("lock.ttl=3s").start(Jobs.class);
        await().untilAsserted(() -> assertThat(app.seen().soFar())
                .contains(
                        "killed ABANDONED 1",
                        "killed SUCCEEDED 2",
                        "done/{eu} 100% SKIPPED_TAKEN 1",
                        "paused SKIPPED_PAUSED 1"));
        assertThat(app.seen().soFar())
                .filteredOn(run -> run.toString().contains("SUCCEEDED"))
                .containsExactly("killed SUCCEEDED 2");

        app.bean(JobScheduler.class).job("paused").resume();

        await().until(() -> app.seen().soFar().contains("paused SUCCEEDED 1"));
        assertThat(recordOfPaused.get()).as("the earlier runs").contains("by=web-1:7", "outcome=failed");
    }

    private static void load(String store, BiConsumer<String, String> put) throws IOException {
        List<String> lines = new ClassPathResource("first-release/" + store + ".txt")
                .getContentAsString(UTF_8)
                .lines()
                .toList();
        for (int i = 0; i < lines.size(); i += 2) {
            put.accept(lines.get(i), lines.get(i + 1));
        }
    }
}
