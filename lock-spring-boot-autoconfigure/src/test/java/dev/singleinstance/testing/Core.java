package dev.singleinstance.testing;

import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.CronCalendar;
import dev.singleinstance.internal.job.schedule.ScheduleParser;
import java.time.ZoneId;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.ConcurrentLruCache;

import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.rules.FleetSettings;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.LockStore;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;

/** One instance's layers below Spring. */
public record Core(LockStore store, LeaseManager leases, JobEngine jobs) implements AutoCloseable {

    private static final ConcurrentLruCache<String, ActiveTriggers> SCHEDULES = new ConcurrentLruCache<>(256, new ScheduleParser(Core::calendar)::parse);

    public static Core on(LockStore store, Timekeeper time, String instance) {
        return on(store, time, instance, Duration.ofSeconds(2));
    }

    public static Core on(LockStore store, Timekeeper time, String instance, Duration timeout) {
        StoreCalls calls = new StoreCalls(store, time, timeout);
        LeaseManager leases = new LeaseManager(calls, time, Duration.ofSeconds(30), instance);
        return new Core(
                store,
                leases,
                new JobEngine(
                        leases,
                        calls,
                        time,
                        fleet("", false)));
    }

    public static FleetSettings fleet(String application, boolean ownsJobs) {
        return new FleetSettings(Duration.ofSeconds(30), Duration.ofMinutes(10), 8, Duration.ofDays(35), application, ownsJobs, Core::schedule);
    }

    public static ActiveTriggers schedule(String description) {
        return SCHEDULES.get(description);
    }

    private static CronCalendar calendar(String expression, ZoneId zone) {
        CronExpression cron = CronExpression.parse(expression);
        return new CronCalendar(cron.toString(), local -> Optional.ofNullable(cron.next(local)), zone, false);
    }

    public LockManager locks() {
        return leases.forApplication();
    }

    public Optional<Lease> tryLock(String name, long ttlMillis) {
        return locks().tryAcquire(LockRequest.exclusive(name).withTtl(Duration.ofMillis(ttlMillis)));
    }

    /** Waits for a first grant, which a cold JVM or a new replica can delay past a time-out or a short ttl. */
    public Core warmedUp() {
        await().ignoreExceptions().until(() -> {
            tryLock("warm-up-" + UUID.randomUUID(), 30_000).orElseThrow().close();
            return true;
        });
        return this;
    }

    public TestJob job(String name, long ttlMillis) {
        return job(new JobSettings(
                LockRequest.exclusive(name).withTtl(Duration.ofMillis(ttlMillis)), true, 0, Duration.ZERO));
    }

    public TestJob job(JobSettings settings) {
        return new TestJob(
                jobs,
                jobs.registry()
                        .find(settings.request().name())
                        .orElseGet(() -> jobs.registry().define(settings)));
    }

    @Override
    public void close() {
        leases.close();
        store.close();
    }
}
