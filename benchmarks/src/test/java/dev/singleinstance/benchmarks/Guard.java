package dev.singleinstance.benchmarks;

import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.TestJob;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledExecutorService;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockingTaskExecutor;
import net.javacrumbs.shedlock.provider.redis.spring.RedisLockProvider;
import net.javacrumbs.shedlock.support.KeepAliveLockProvider;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** One instance's guard on scheduled jobs, just below each library's aspect. */
interface Guard extends AutoCloseable {

    Duration TTL = Duration.ofSeconds(30);

    void fire(String job, Instant tick, Runnable work);

    @Override
    void close();

    static Guard ours(int port, String... properties) {
        Cores cores = new Cores();
        Core core = cores.at(port, properties);
        Map<String, Runnable> works = new ConcurrentHashMap<>();
        return new Guard() {
            @Override
            public void fire(String name, Instant tick, Runnable work) {
                TestJob job = core.job(name, TTL.toMillis());
                if (works.put(name, work) == null) {
                    job.startingLateWith(
                            again -> ForkJoinPool.commonPool().execute(() -> start(job, again, works.get(name))));
                }
                start(job, new Firing(Trigger.CRON, tick), work);
            }

            private void start(TestJob job, Firing firing, Runnable work) {
                job.start(firing).ifPresent(run -> {
                    work.run();
                    TestJob.finish(run, null);
                });
            }

            @Override
            public void close() {
                cores.close();
            }
        };
    }

    /** With {@code safeUpdate} and keep-alive. */
    static Guard shedLock(int port, Duration lockAtLeastFor) {
        LettuceConnectionFactory factory = Library.connectionFactory(port);
        ScheduledExecutorService renewals = Executors.newSingleThreadScheduledExecutor();
        LockingTaskExecutor executor = new DefaultLockingTaskExecutor(new KeepAliveLockProvider(
                new RedisLockProvider.Builder(factory).safeUpdate(true).build(), renewals));
        return new Guard() {
            @Override
            public void fire(String job, Instant tick, Runnable work) {
                executor.executeWithLock(work, new LockConfiguration(Instant.now(), job, TTL, lockAtLeastFor));
            }

            @Override
            public void close() {
                renewals.shutdownNow();
                factory.destroy();
            }
        };
    }
}
