package dev.singleinstance.test;

import dev.singleinstance.internal.job.run.StagedCrash;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.SimpleTriggerContext;
import org.springframework.scheduling.support.TaskUtils;

/** Puts Spring's tasks on the test's clock. It asks their triggers, and knows nothing of jobs. */
record ManualScheduler(TestTime time, Tasks tasks, TaskDecorator decorator) implements TaskScheduler {

    /** The tasks that were scheduled at start-up begin again with each test. Those that came later are dropped. */
    static final class Tasks {
        private final List<Task> fromStartUp = new CopyOnWriteArrayList<>();
        private volatile int test;

        void beginTest(int number) {
            test = number;
        }

        void planAgain() {
            fromStartUp.forEach(Task::begin);
        }
    }

    @Override
    public Clock getClock() {
        return time.clock(ZoneId.systemDefault());
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable runnable, Trigger trigger) {
        Task task = new Task(this, runnable, trigger);
        if (tasks.test == 0) {
            tasks.fromStartUp.add(task);
        }
        task.begin();
        return task;
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant start) {
        return repeat(task, start, null);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
        return repeat(task, start, period);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return repeat(task, time.now(), period);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
        return repeat(task, start, delay);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return repeat(task, time.now(), delay);
    }

    /** A rate and a delay are the same here, since a run takes no time. */
    private ScheduledFuture<?> repeat(Runnable task, Instant start, @Nullable Duration period) {
        Duration initialDelay = start.isAfter(time.now()) ? Duration.between(time.now(), start) : Duration.ZERO;
        return schedule(task, context -> {
            Instant last = context.lastScheduledExecution();
            return last == null ? time.now().plus(initialDelay) : period == null ? null : last.plus(period);
        });
    }

    private static final class Task extends CompletableFuture<Boolean> implements ScheduledFuture<Boolean> {
        private final ManualScheduler scheduler;
        private final Runnable runnable;
        private final Trigger trigger;
        private volatile Instant next = Instant.EPOCH;

        Task(ManualScheduler scheduler, Runnable runnable, Trigger trigger) {
            this.scheduler = scheduler;
            this.runnable = runnable;
            this.trigger = trigger;
        }

        void begin() {
            plan(new SimpleTriggerContext(scheduler.getClock()), scheduler.tasks.test);
        }

        private void plan(SimpleTriggerContext context, int test) {
            Instant due = trigger.nextExecution(context);
            if (due == null) {
                return;
            }
            next = due;
            TestTime time = scheduler.time;
            time.schedule(Duration.between(time.now(), due), () -> {
                if (!isCancelled() && test == scheduler.tasks.test) {
                    TaskUtils.decorateTaskWithErrorHandler(scheduler.decorator.decorate(runnable), Task::report, true)
                            .run();
                    context.update(due, time.now(), time.now());
                    plan(context, test);
                }
            });
        }

        private static void report(Throwable failure) {
            if (!(failure instanceof StagedCrash.InstanceDied)) {
                TaskUtils.LOG_AND_SUPPRESS_ERROR_HANDLER.handleError(failure);
            }
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(Duration.between(scheduler.time.now(), next));
        }

        @Override
        public int compareTo(Delayed other) {
            return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
        }
    }
}
