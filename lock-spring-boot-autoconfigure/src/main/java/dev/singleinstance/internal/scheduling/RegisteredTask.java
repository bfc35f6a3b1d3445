package dev.singleinstance.internal.scheduling;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobRegistry;
import dev.singleinstance.internal.job.run.TaskRun;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.SchedulingAwareRunnable;

/**
 * A task that the application has registered itself, such as a lambda in a {@code SchedulingConfigurer}. Which jobs it
 * calls shows only when it runs, so it keeps its tick on the thread, and becomes a job's trigger at the first call.
 */
public final class RegisteredTask implements SchedulingAwareRunnable {

    private static final ThreadLocal<@Nullable Execution> running = new ThreadLocal<>();

    /** Unlike the one above, it stays set inside a job. */
    private static final ThreadLocal<@Nullable Execution> executing = new ThreadLocal<>();

    private final Runnable task;
    private final Schedule schedule;

    private final TickingScheduler scheduler;
    private final Map<Job, Callee> callees = new ConcurrentHashMap<>();
    private volatile @Nullable Instant lastFired;
    private volatile boolean cancelled;

    RegisteredTask(Runnable task, Schedule schedule, TickingScheduler scheduler) {
        this.task = task;
        this.schedule = schedule;

        this.scheduler = scheduler;
    }

    /** Null unless such a task is running on this thread, and no job has been entered from it. */
    public static @Nullable Execution running() {
        return running.get();
    }

    /** The run that the task on this thread keeps open between its calls of a job, and until it returns. */
    public static Optional<TaskRun> runOf(String job) {
        return Stream.ofNullable(executing.get())
                .flatMap(execution -> execution.runs.entrySet().stream())
                .filter(calls -> calls.getKey().job.name().equals(job))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    @Override
    public void run() {
        Instant tick = schedule.ticks().take();
        lastFired = tick;
        try {
            new Execution(tick, null).run();
        } finally {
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
                registry.addTrigger(job, callee.trigger, callee);
            }
            return callee;
        });
    }

    /** The job and the firing for which a task is run again, late. */
    private record LateStart(Job job, Firing firing) {}

    /** One run of the task. */
    public final class Execution {
        private final @Nullable Instant tick;

        private final @Nullable LateStart late;
        private final Map<Callee, TaskRun> runs = new LinkedHashMap<>();
        private final CompletableFuture<Boolean> returned = new CompletableFuture<>();

        private Execution(@Nullable Instant tick, @Nullable LateStart late) {
            this.tick = tick;

            this.late = late;
        }

        private void run() {
            running.set(this);
            executing.set(this);
            try {
                task.run();
                runs.keySet().forEach(callee -> callee.hasSeenAllCalls = true);
            } finally {
                running.remove();
                executing.remove();
                runs.forEach((callee, calls) -> callee.isCalledRepeatedly |= calls.hasRepeated());
                returned.complete(true);
                runs.forEach((callee, calls) -> calls.taskReturned());
                runs.forEach((callee, calls) -> calls.awaitEnd());
            }
        }

        /**
         * What a call of the job's method counts as.
         *
         * @param method calls that method alone, for a tick that starts late
         * @param warnings told of a call that will not do what its author expects
         *
         */
        public Firing firingOf(JobRegistry registry, Job job, Consumer<Firing> method, Consumer<String> warnings) {
            Callee callee = calleeOf(registry, job, method);
            if (late != null) {
                Firing owed = late.job().equals(job) ? late.firing() : null;
                return runs.computeIfAbsent(callee, first -> new TaskRun(job, owed, true))
                        .nextCall();
            }
            callee.lastCalled = tick;
            callee.lastExecution = returned;
            // Instants from a calendar are round. One that is not a multiple of 10 ms was probably worked out from the
            // current time.
            if (schedule.trigger().equals(Trigger.CRON)
                    && tick != null
                    && tick.get(ChronoField.NANO_OF_SECOND) % 10_000_000 != 0) {
                warnings.accept("Job " + quote(job.name()) + " has a trigger that seems to count from this"
                        + " instance's clock, so every instance makes ticks of its own and runs them. Return instants"
                        + " that all instances agree on, or use a fixed rate or delay.");
            }
            return runs.computeIfAbsent(
                            callee,
                            first -> new TaskRun(job, new Firing(schedule.trigger(), tick), callee.isCalledRepeatedly))
                    .nextCall();
        }

        /** Throws if an older task has called the job for the same ticks, since only one of the two could ever run. */
        public void refuseSecondTask(Job job) {
            String own = schedule.description().get();
            // The triggers are listed newest first.
            boolean taken = job.registrations().stream()
                    .filter(other -> other.trigger().description().equals(own))
                    .map(Job.Registration::dispatcher)
                    .filter(other -> other instanceof Callee callee
                            && (!own.equals(Schedule.CUSTOM) || Objects.equals(tick, callee.lastCalled)))
                    .reduce((newer, older) -> older)
                    .filter(oldest -> !oldest.equals(callees.get(job)))
                    .isPresent();
            if (taken && !cancelled && late == null) {
                throw new IllegalStateException("Two scheduled tasks call job " + quote(job.name()) + " on the same"
                        + " schedule, " + quote(own) + ", and a tick runs only once. For a run per tenant, give the"
                        + " method a @JobKey and schedule each tenant with JobScheduler, or loop in one task.");
            }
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
    private final class Callee implements Consumer<Firing> {
        private final JobRegistry registry;
        private final Job job;
        private final Consumer<Firing> method;
        private final ActiveTrigger trigger;
        private volatile @Nullable Instant lastCalled;
        private volatile @Nullable Instant passedOver;
        private volatile boolean isCalledRepeatedly;
        /** False while each execution that called the job has thrown, perhaps out of a loop. */
        private volatile boolean hasSeenAllCalls;

        private volatile CompletableFuture<?> lastExecution = CompletableFuture.completedFuture(true);

        Callee(JobRegistry registry, Job job, Consumer<Firing> method) {
            this.registry = registry;
            this.job = job;
            this.method = method;
            this.trigger = new ActiveTrigger(
                    schedule.trigger(),
                    schedule.description().get(),
                    this::nextAfter,
                    schedule.calendar().get());
        }

        /** A tick for which the task has not called the job, as on a holiday, was not missed and is not caught up. */
        private Optional<Instant> nextAfter(Instant after) {
            Instant fired = lastFired;
            Instant skipped = fired != null && !fired.equals(lastCalled) ? fired : passedOver;
            return schedule.nextAfter().apply(skipped != null && skipped.isAfter(after) ? skipped : after);
        }

        /** Starts a tick late. Only once the task has returned is it known how often it calls the job. */
        @Override
        public void accept(Firing firing) {
            var unused = lastExecution.thenRun(() -> dispatch(firing));
        }

        private void dispatch(Firing firing) {

            SchedulingAwareRunnable late = new SchedulingAwareRunnable() {
                @Override
                public void run() {
                    if (cancelled) {
                        return;
                    }
                    if (isCalledRepeatedly || !hasSeenAllCalls) {
                        new Execution(firing.tick().orElse(null), new LateStart(job, firing)).run();
                    } else {
                        method.accept(firing);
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
