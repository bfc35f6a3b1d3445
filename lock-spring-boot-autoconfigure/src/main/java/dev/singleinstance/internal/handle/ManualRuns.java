package dev.singleinstance.internal.handle;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.declaration.BackgroundCall;
import dev.singleinstance.internal.declaration.JobMethods;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.scheduling.DescribedSchedule;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import dev.singleinstance.internal.scheduling.StoredSchedules;
import dev.singleinstance.internal.store.JobId;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringValueResolver;

/** Runs jobs by hand, for {@code JobHandle} and the endpoint, and refuses a tick that is not safe to run. */
public final class ManualRuns implements AutoCloseable {

    /**
     * A call that is on its way.
     *
     * @param verdict why it was skipped, or empty once it has started. It completes on an I/O thread, and never if the
     *     call does not reach the job
     * @param result how it ended, as {@code JobHandle} promises
     */
    public record Call(
            CompletableFuture<Optional<JobRunEvent.Outcome>> verdict, CompletableFuture<JobRunEvent> result) {}

    private final JobMethods methods;
    private final JobEngine jobs;
    private final Timekeeper time;
    private final StringValueResolver placeholders;
    private final Duration retention;
    private final Set<Call> unfinished = ConcurrentHashMap.newKeySet();

    public ManualRuns(
            JobMethods methods, JobEngine jobs, Timekeeper time, StringValueResolver placeholders, Duration retention) {
        this.methods = methods;
        this.jobs = jobs;
        this.time = time;
        this.placeholders = placeholders;
        this.retention = retention;
    }

    /**
     * Starts a direct call in the background. Empty if the job's method needs arguments other than its key. May wait for
     * the store.
     *
     * @throws IllegalArgumentException if the tick is in the future, too old or off the schedule
     */
    public Optional<Call> start(JobId job, @Nullable Instant tick, RunRequest request) {
        return callable(job).map(declared -> {
            if (tick != null) {
                check(job, declared.method().method(), tick);
            }
            Firing firing = Firing.byOperator(tick, request);
            boolean everyShard =
                    tick != null && jobs.registry().jobOf(job).settings().shards() > 1;
            Call call = new Call(
                    firing.verdict(),
                    everyShard
                            ? firing.result().thenApplyAsync(event -> event, time::offload)
                            : BackgroundCall.start(job, declared, firing, time));
            if (everyShard) {
                jobs.startEveryShard(job, firing);
            }
            unfinished.add(call);
            var unused = call.result().whenComplete((event, failure) -> unfinished.remove(call));
            return call;
        });
    }

    /** The newest ticks that can be run by hand, up to an instant and newest first. Waits for the store. */
    public List<Instant> ticksUpTo(JobId job, Instant upTo, int count) {
        Instant now = time.now();
        Job definition = jobs.registry().jobOf(job);
        Instant oldest = now.minus(definition.settings().oldestTickByHand(retention));
        return callable(job)
                .filter(any -> upTo.isAfter(oldest))
                .flatMap(declared -> ownSchedule(definition, declared.method().method())
                        .or(() -> Optional.ofNullable(Futures.await(jobs.inspect(job))
                                .state()
                                .record()
                                .schedule())))
                .map(schedule ->
                        StoredSchedules.parse(schedule).newestTicks(count, oldest, upTo.isBefore(now) ? upTo : now))
                .orElse(List.of());
    }

    public boolean canStart(JobId job) {
        return callable(job).isPresent();
    }

    /** An executor drops what is still in its queue. A call that has started ends with its run. */
    @Override
    public void close() {
        for (Call call : unfinished) {
            if (!call.verdict().isDone()) {
                time.offload(() -> call.result()
                        .completeExceptionally(
                                new IllegalStateException("The application closed before the job could start")));
            }
        }
    }

    private Optional<JobMethods.Declaration> callable(JobId job) {
        return methods.declarationOf(job)
                .filter(declared -> job.key().isPresent()
                        || !ReactiveMethods.takesArguments(declared.method().method()));
    }

    private void check(JobId job, Method method, Instant tick) {
        String refusal = "Job " + quote(job.name()) + " cannot be run for " + tick + ", which ";
        Instant now = time.now();
        if (tick.isAfter(now)) {
            throw new IllegalArgumentException(refusal + "is in the future: it is " + now + " now.");
        }
        Job definition = jobs.registry().jobOf(job);
        Instant oldest = now.minus(definition.settings().oldestTickByHand(retention));
        if (tick.isBefore(oldest)) {
            throw new IllegalArgumentException(refusal + "is older than lock.steps.retention, so its finished steps"
                    + " may be forgotten. The oldest instant allowed is " + oldest + ".");
        }
        Optional<String> own = ownSchedule(definition, method);
        if (definition.triggers().nextAfter(tick.minusNanos(1)).equals(Optional.of(tick)) || hasTick(own, tick)) {
            return;
        }
        // The schedule may have changed since the tick ran, or only a peer may know it.
        JobRecord record = Futures.await(jobs.inspect(job)).state().record();
        Optional<String> schedule = own.or(() -> Optional.ofNullable(record.schedule()));
        if (!hasTick(schedule, tick) && record.runs().stream().noneMatch(run -> tick.equals(run.tick()))) {
            throw new IllegalArgumentException(refusal + "is not one of its ticks. "
                    + schedule.map(text -> "Its schedule is " + quote(text) + ".")
                            .orElse("It has no cron or fixed rate that is switched on."));
        }
    }

    private Optional<String> ownSchedule(Job job, Method method) {
        return job.triggers().description().or(() -> DescribedSchedule.of(method, placeholders));
    }

    private static boolean hasTick(Optional<String> schedule, Instant tick) {
        return schedule.isPresent() && StoredSchedules.hasTick(schedule.get(), tick);
    }
}
