package dev.singleinstance.members;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobRunDetails;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.StepsAutoConfiguration;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TestApp;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;

/** Instances of one application, and the calls that their jobs have had. They are on the memory store unless told otherwise. */
public final class Fleet implements AutoCloseable {

    /** The tick is null in a direct call, and the key in a job that has none. */
    public record Call(String instance, String key, Instant tick, int attempt, int shard, int shards) {}

    public interface Body {
        void run(Call call) throws InterruptedException;
    }

    /** The bean through which a job reports a call, and does what the test wants. */
    public static class Script {
        @Autowired
        private Fleet fleet;

        @Autowired
        private LockContext context;

        @Value("${lock.instance-id}")
        private String instance;

        public void play(String key) throws InterruptedException {
            play(key, context);
        }

        void play(String key, LockContext run) throws InterruptedException {
            Call call =
                    new Call(instance, key, run.scheduledAt().orElse(null), run.attempt(), run.shard(), run.shards());
            fleet.calls.add(call);
            fleet.body.run(call);
        }
    }

    public static class Report {
        @Autowired
        private Script script;

        @SingleInstance(name = "report")
        public void run(@JobKey String tenant) throws InterruptedException {
            script.play(tenant);
        }
    }

    /** By default it has one tick, which fires at start-up. */
    public static class Billing {
        @Autowired
        private Script script;

        @Scheduled(fixedRateString = "${rate:30d}")
        @SingleInstance(name = "billing", shards = 4)
        public void run() throws InterruptedException {
            script.play(null);
        }
    }

    @ImportAutoConfiguration({
        DataSourceAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        StepsAutoConfiguration.class
    })
    static class Database {}

    /** Longer than two of the workers' looks at the store. */
    private static final Duration QUIET = Duration.ofMillis(600);

    private final List<Call> calls = new CopyOnWriteArrayList<>();
    private final List<JobRunDetails> ended = new CopyOnWriteArrayList<>();
    private final List<TestApp> apps = new ArrayList<>();
    private final List<ShiftedTime> clocks = new ArrayList<>();
    private final CountDownLatch released = new CountDownLatch(1);
    private volatile Body body = call -> {};
    private RedisServer redis;

    public Fleet onRedis() {
        redis = RedisServer.start(ServerBuild.DEFAULT);
        return this;
    }

    public RedisServer redis() {
        return redis;
    }

    /** Not started yet. */
    public TestApp instance(String name, String... properties) {
        TestApp app =
                new TestApp().withBean(this).with("lock.instance-id=" + name).with(properties);
        apps.add(app);
        return redis == null ? app : app.on(redis);
    }

    public TestApp start(TestApp app, Class<?>... beans) {
        return app.start(Stream.concat(Stream.of(Script.class, Listener.class), Stream.of(beans))
                .toArray(Class<?>[]::new));
    }

    /** A wall clock for {@link TestApp#withBean}, which shows this time now. */
    public ShiftedTime clockAt(Instant now) {
        ShiftedTime clock = new ShiftedTime();
        clock.set(now);
        clocks.add(clock);
        return clock;
    }

    public void onCall(Body next) {
        body = next;
    }

    public void failIf(Predicate<Call> failing) {
        onCall(call -> {
            if (failing.test(call)) {
                throw new IllegalStateException("from the test");
            }
        });
    }

    /** Such calls last until {@link #release}. */
    public void holdIf(Predicate<Call> held) {
        onCall(call -> {
            if (held.test(call)) {
                released.await();
            }
        });
    }

    public void release() {
        released.countDown();
    }

    public List<Call> calls() {
        return List.copyOf(calls);
    }

    /** Waits until at least so many calls have begun. */
    public List<Call> calls(int count) {
        return await().pollInterval(Duration.ofMillis(10)).until(this::calls, seen -> seen.size() >= count);
    }

    /** Waits for so many calls, and sees that no more follow. */
    public List<Call> onlyCalls(int count) {
        calls(count);
        await().during(QUIET)
                .atMost(QUIET.multipliedBy(10))
                .untilAsserted(() -> assertThat(calls).hasSize(count));
        return calls();
    }

    /** Waits until at least so many runs have ended in this way. */
    public List<JobRunDetails> ended(int count, Outcome outcome) {
        return await().pollInterval(Duration.ofMillis(10))
                .until(
                        () -> ended.stream()
                                .filter(run -> run.event().outcome() == outcome)
                                .toList(),
                        seen -> seen.size() >= count);
    }

    @Override
    public void close() {
        release();
        apps.forEach(TestApp::close);
        clocks.forEach(ShiftedTime::close);
        if (redis != null) {
            redis.close();
        }
    }

    static class Listener {
        @Autowired
        private Fleet fleet;

        @EventListener
        void on(JobRunDetails details) {
            fleet.ended.add(details);
        }
    }
}
