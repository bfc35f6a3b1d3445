package dev.singleinstance.internal.handle;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobHandle;
import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.aspect.JobCall;
import dev.singleinstance.internal.declaration.JobMethods;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.job.rules.KeyRules;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.job.schedule.ScheduleParser;
import dev.singleinstance.internal.scheduling.StoredSchedules;
import dev.singleinstance.internal.startup.StartupChecks;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.transaction.ScheduleWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The application's {@link JobScheduler}. */
public final class JobHandles implements JobScheduler {

    private static final int PAGE = 1000;

    private final JobEngine jobs;
    private final ManualRuns runs;
    private final StartupChecks checks;
    private final Timekeeper time;
    private final Duration retention;
    private final JobMethods methods;
    private final ScheduleWriter writer;

    public JobHandles(
            JobEngine jobs,
            ManualRuns runs,
            StartupChecks checks,
            Timekeeper time,
            Duration retention,
            JobMethods methods,
            ScheduleWriter writer) {
        this.methods = methods;
        this.writer = writer;
        this.jobs = jobs;
        this.runs = runs;
        this.checks = checks;
        this.time = time;
        this.retention = retention;
    }

    @Override
    public void schedule(String job, String key, JobSchedule schedule) {
        schedule(job, key, schedule, false);
    }

    @Override
    public boolean scheduleIfAbsent(String job, String key, JobSchedule schedule) {
        return schedule(job, key, schedule, true);
    }

    private boolean schedule(String job, String key, JobSchedule schedule, boolean onlyIfAbsent) {
        Instant now = time.now();
        StoredSchedules.check(schedule, now);
        if (schedule.at().filter(now.minus(retention)::isAfter).isPresent()) {
            throw new IllegalArgumentException("The schedule " + quote(schedule.toString())
                    + " is older than lock.steps.retention, so it may have run and been forgotten.");
        }
        JobId id = stored(keyed(job).forKey(key));
        var unusedIfFit = methods.canonical(id);
        return writer.write(new KeyChange(id, schedule.toString(), onlyIfAbsent, JobCall.runOf(id)));
    }

    @Override
    public boolean unschedule(String job, String key) {
        JobId id = stored(keyed(job).forKey(key));
        return writer.write(new KeyChange(id, null, false, JobCall.runOf(id)));
    }

    @Override
    public Optional<JobSchedule> scheduleOf(String job, String key) {
        JobState state =
                Futures.await(jobs.inspect(stored(keyed(job).forKey(key)))).state();
        return new KeyRules(state, state.record()).schedule().flatMap(ScheduleParser::ofKey);
    }

    @Override
    public Stream<String> keys(String job) {
        JobId keyed = keyed(job);
        Function<String, List<String>> pageFrom =
                from -> Futures.await(jobs.keys().page(keyed, false, from, PAGE + 1));
        // Each page ends with the first key of the next.
        return Stream.iterate(
                        pageFrom.apply(""),
                        page -> !page.isEmpty(),
                        page -> page.size() > PAGE ? pageFrom.apply(page.get(PAGE)) : List.of())
                .flatMap(page -> page.stream().limit(PAGE));
    }

    @Override
    public JobHandle job(String name, String key) {
        return new Handle(stored(keyed(name).forKey(key)));
    }

    @Override
    public JobHandle job(String name) {
        return new Handle(jobs.registry()
                .find(name)
                .orElseThrow(() -> new IllegalArgumentException("This instance has no job " + quote(name)
                        + ". A job exists once its bean does. So far there are: "
                        + jobs.registry().all().stream()
                                .map(job -> quote(job.name()))
                                .toList()))
                .id());
    }

    /** A key that was stored before its parameter got another type, or by an instance without the method, keeps its text. */
    private JobId stored(JobId asGiven) {
        try {
            JobId canonical = methods.canonical(asGiven);
            return canonical.equals(asGiven)
                            || Futures.await(jobs.inspect(asGiven))
                                            .state()
                                            .record()
                                            .schedule()
                                    == null
                    ? canonical
                    : asGiven;
        } catch (IllegalArgumentException unfit) {
            return asGiven;
        }
    }

    private JobId keyed(String name) {
        if (jobs.registry().find(name).isEmpty()) {
            checks.defineKeyedJobsEarly();
        }
        if (!Futures.await(jobs.keys().isKeyed(name))) {
            throw new IllegalArgumentException("There is no keyed job " + quote(name)
                    + ": that is a @SingleInstance method whose parameter has @JobKey. This instance has: "
                    + jobs.registry().all().stream()
                            .filter(job -> job.settings().keyed())
                            .map(job -> quote(job.name()))
                            .toList());
        }
        return JobId.of(name);
    }

    private final class Handle implements JobHandle {

        private final JobId job;

        Handle(JobId job) {
            this.job = job;
        }

        @Override
        public void pause() {
            Futures.await(jobs.setPaused(job, true));
        }

        @Override
        public void resume() {
            Futures.await(jobs.setPaused(job, false));
        }

        @Override
        public boolean isPaused() {
            return Futures.await(jobs.inspect(job)).state().isPaused();
        }

        @Override
        public boolean stop() {
            return Futures.await(jobs.stop(job, Optional.empty(), "code on " + jobs.instance()));
        }

        @Override
        public CompletableFuture<JobRunEvent> runNow() {
            return run(null);
        }

        @Override
        public CompletableFuture<JobRunEvent> runTick(Instant tick) {
            return run(requireNonNull(tick, "tick"));
        }

        private CompletableFuture<JobRunEvent> run(@Nullable Instant tick) {
            return runs.start(job, tick, RunRequest.UNCONDITIONAL)
                    .orElseThrow(
                            () -> new IllegalStateException(
                                    "The method of job " + quote(job.name())
                                            + (job.key().isPresent()
                                                    ? " is not on this instance, so it cannot be run from here."
                                                    : jobs.registry()
                                                                    .jobOf(job)
                                                                    .settings()
                                                                    .keyed()
                                                            ? " takes a key. Run one with JobScheduler.job(name, key)."
                                                            : " takes arguments, so it cannot be run by its name. Call the method on its bean.")))
                    .result();
        }
    }
}
