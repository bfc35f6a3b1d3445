package dev.singleinstance.internal.scheduling;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.job.ActiveTrigger;
import dev.singleinstance.internal.job.Firing;
import dev.singleinstance.internal.job.Job;
import dev.singleinstance.internal.job.JobRegistry;
import dev.singleinstance.internal.job.Trigger;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.SchedulingAwareRunnable;

/**
 * A task that the application has registered itself, such as a lambda in a {@code SchedulingConfigurer}. Which jobs it
 * calls shows only when it runs, so it keeps its tick on the thread, and becomes a job's trigger at the first call.
 */
public final class RegisteredTask implements SchedulingAwareRunnable {

    private static final ThreadLocal<@Nullable Execution> running = new ThreadLocal<>();

    private final Runnable task;
    private final Schedule schedule;
    private final LateStarts.Watch watch;
    private final TickingScheduler scheduler;
    private final Map<Job, Callee> callees = new ConcurrentHashMap<>();
    private volatile @Nullable Instant lastFired;
    private volatile boolean cancelled;

    RegisteredTask(Runnable task, Schedule schedule, LateStarts.Watch watch, TickingScheduler scheduler) {
        this.task = task;
        this.schedule = schedule;
        this.watch = watch;
        this.scheduler = scheduler;
    }

    /** Null unless such a task is running on this thread, and no job has been entered from it. */
    public static @Nullable Execution running() {
        return running.get();
    }

    @Override
    public void run() {
        Instant tick = schedule.ticks().take();
        lastFired = tick;
        try (LateStarts.Turn turn = watch.turn()) {
            running.set(new Execution(tick, turn));
            task.run();
        } finally {
            running.remove();
            callees.values().stream()
                    .filter(callee -> !Objects.equals(tick, callee.lastCalled))
                    .forEach(callee -> callee.passedOver = tick);
        }
    }

    @Override
    public @Nullable String getQualifier() {
        return task instanceof SchedulingAwareRunnable aware ? aware.getQualifier() : null;
    }

    @Override
    public boolean isLongLived() {
        return task instanceof SchedulingAwareRunnable aware && aware.isLongLived();
    }

    @Override
    public String toString() {
        return task.toString();
    }

    /** From now on, no owed work starts on this task's account. */
    synchronized void cancel() {
        cancelled = true;
        callees.forEach((job, callee) -> callee.registry.removeTrigger(job, callee.trigger));
    }

    private synchronized Callee calleeOf(JobRegistry registry, Job job, Consumer<Firing> method) {
        return callees.computeIfAbsent(job, first -> {
            Callee callee = new Callee(registry, job, method);
            if (!cancelled) {
                registry.addTrigger(job, callee.trigger);
            }
            return callee;
        });
    }

    /** One run of the task. */
    public final class Execution {
        private final @Nullable Instant tick;
        private final LateStarts.Turn turn;
        private final Map<Job, Firing> firings = new HashMap<>();

        private Execution(@Nullable Instant tick, LateStarts.Turn turn) {
            this.tick = tick;
            this.turn = turn;
        }

        /**
         * What a call of the job's method counts as.
         *
         * @param method calls that method alone, for a tick that starts late
         * @param warnings told of a call that will not do what its author expects
         */
        public Firing firingOf(JobRegistry registry, Job job, Consumer<Firing> method, Consumer<String> warnings) {
            turn.calls(job);
            calleeOf(registry, job, method).lastCalled = tick;
            Firing earlier = firings.get(job);
            if (earlier != null && earlier.failure().isPresent()) {
                // The task is calling again after a failure. Reusing the firing lets that call run the same tick.
                return earlier;
            }
            if (earlier != null) {
                warnings.accept("Job " + quote(job.name()) + " is called more than once by one run of a scheduled"
                        + " task, and only the first call can have the tick. Move the loop into the job's method.");
            }
            // Instants from a calendar are round. One that is not a multiple of 10 ms was probably worked out from the
            // current time.
            if (schedule.trigger().equals(Trigger.CRON)
                    && tick != null
                    && tick.get(ChronoField.NANO_OF_SECOND) % 10_000_000 != 0) {
                warnings.accept("Job " + quote(job.name()) + " has a trigger that seems to count from this"
                        + " instance's clock, so every instance makes ticks of its own and runs them. Return instants"
                        + " that all instances agree on, or use a fixed rate or delay.");
            }
            Firing firing = new Firing(schedule.trigger(), tick);
            firings.put(job, firing);
            return firing;
        }

        /** Proceeds into a job. What the job itself calls is a direct call. */
        public @Nullable Object enter(MethodInvocation call) throws Throwable {
            running.remove();
            try {
                return call.proceed();
            } finally {
                running.set(this);
            }
        }
    }

    /** A job that this task has called. */
    private final class Callee {
        private final JobRegistry registry;
        private final Job job;
        private final Consumer<Firing> method;
        private final ActiveTrigger trigger;
        private volatile @Nullable Instant lastCalled;
        private volatile @Nullable Instant passedOver;

        Callee(JobRegistry registry, Job job, Consumer<Firing> method) {
            this.registry = registry;
            this.job = job;
            this.method = method;
            this.trigger = new ActiveTrigger(
                    schedule.trigger(),
                    schedule.description().get(),
                    this::nextAfter,
                    this::dispatch,
                    schedule.calendar().get());
        }

        /** A tick for which the task has not called the job, as on a holiday, was not missed and is not caught up. */
        private Optional<Instant> nextAfter(Instant after) {
            Instant fired = lastFired;
            Instant skipped = fired != null && !fired.equals(lastCalled) ? fired : passedOver;
            return schedule.nextAfter().apply(skipped != null && skipped.isAfter(after) ? skipped : after);
        }

        private void dispatch(Firing firing) {
            LateStarts.Watch once = scheduler.lateStarts().watchOnce();
            SchedulingAwareRunnable late = new SchedulingAwareRunnable() {
                @Override
                public void run() {
                    if (!cancelled) {
                        try (LateStarts.Turn turn = once.turn()) {
                            turn.calls(job);
                            method.accept(firing);
                        }
                    }
                }

                @Override
                public @Nullable String getQualifier() {
                    return RegisteredTask.this.getQualifier();
                }
            };
            var unused = scheduler.schedule(late, Instant.EPOCH);
        }
    }
}
