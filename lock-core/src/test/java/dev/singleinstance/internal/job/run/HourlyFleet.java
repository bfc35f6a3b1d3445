package dev.singleinstance.internal.job.run;

import dev.singleinstance.CatchUp;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;

/** Instances of one job on a manual clock. Their crons fire by themselves, and each run does what the test has set. */
final class HourlyFleet {
    static final long HOUR = 3_600_000;
    static final String HOURLY = "cron 0 0 * * * * UTC";

    final ManualTime time = new ManualTime();
    final MemoryStore store = new MemoryStore(time);
    /** Each is the tick's hour, a slash and the attempt. */
    final List<String> runs = new ArrayList<>();

    final List<Instant> startTimes = new ArrayList<>();
    final List<MissedTicks> missed = new ArrayList<>();
    Predicate<Firing> fails = firing -> false;
    long runMillis = 100;
    private JobSettings settings;

    HourlyFleet() {
        configure(CatchUp.NEWEST, Duration.ZERO, 0, Duration.ZERO);
    }

    void configure(CatchUp catchUp, Duration within, int retries, Duration retryDelay) {
        settings = new JobSettings(
                LockRequest.exclusive("job"), true, 1, within, catchUp, retries, retryDelay, 1, false, 0);
    }

    static Instant hour(int count) {
        return ManualTime.START.plusSeconds(3600L * count);
    }

    void advanceTo(double hours) {
        time.advance(Duration.between(time.now(), ManualTime.START.plusMillis((long) (hours * HOUR)))
                .toMillis());
    }

    String record() {
        return store.readRecord("job").join().orElseThrow();
    }

    Instance start() {
        return new Instance(HOURLY, "");
    }

    final class Instance {
        final SimulatedInstance jvm = new SimulatedInstance(time, Duration.ZERO, new Random(0));
        final TestJob job;
        private final ActiveTriggers ticks;

        Instance(String schedule, String application) {
            ticks = Core.schedule(schedule);
            Timekeeper logging = jvm.logging();
            StoreCalls calls = new StoreCalls(store, logging, Duration.ofSeconds(2));
            LeaseManager leases = new LeaseManager(calls, logging, Duration.ofSeconds(30), "instance");
            JobEngine jobs = new JobEngine(leases, calls, logging, Core.fleet(application, true));
            job = new TestJob(jobs, jobs.registry().define(settings));
            jobs.registry()
                    .addTrigger(
                            job.job(),
                            new ActiveTrigger(Trigger.CRON, schedule, ticks::nextAfter),
                            firing -> jvm.offload(() -> fire(firing)));
            jobs.registry().addListener(new JobListener() {
                @Override
                public void missed(JobId id, MissedTicks gap) {
                    missed.add(gap);
                }
            });
            jobs.startRecovery();
            planNextTick();
            time.advance(0);
        }

        void fire(Firing firing) {
            var unused = job.jobs()
                    .start(job.job().id(), firing)
                    .thenApply(TestJob::enter)
                    .thenAccept(started -> started.ifPresent(run -> {
                        runs.add(firing.tick()
                                        .map(tick -> Duration.between(ManualTime.START, tick)
                                                                .toMinutes()
                                                        / 60.0 + "")
                                        .orElse("direct")
                                        .replace(".0", "")
                                + "/" + firing.attempt());
                        startTimes.add(time.now());
                        jvm.schedule(
                                Duration.ofMillis(runMillis),
                                () -> TestJob.finish(run, fails.test(firing) ? new IllegalStateException() : null));
                    }));
        }

        private void planNextTick() {
            Instant tick = ticks.nextAfter(time.now()).orElseThrow();
            jvm.schedule(Duration.between(time.now(), tick), () -> {
                fire(new Firing(Trigger.CRON, tick));
                planNextTick();
            });
        }
    }
}
