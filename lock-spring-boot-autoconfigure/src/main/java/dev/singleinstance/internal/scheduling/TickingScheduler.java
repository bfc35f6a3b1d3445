package dev.singleinstance.internal.scheduling;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.schedule.Instants;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;

/**
 * Makes a {@link RegisteredTask} of each repeating task on its way to the real scheduler. Spring's own view of the task,
 * which Actuator shows, stays as the application made it.
 */
record TickingScheduler(TaskScheduler scheduler, Supplier<Timekeeper> time) implements TaskScheduler {

    @Override
    public Clock getClock() {
        return scheduler.getClock();
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable runnable, Trigger trigger) {
        // The application's subclass of one of Spring's triggers may return anything, so it counts as custom.
        boolean springs = trigger.getClass().getPackageName().equals(CronTrigger.class.getPackageName());
        Optional<CalendarTrigger> calendar =
                springs && trigger instanceof CronTrigger given ? CalendarTrigger.of(given) : Optional.empty();
        if (calendar.isPresent()) {
            RecordingCronTrigger cron = new RecordingCronTrigger(calendar.get());
            return schedule(runnable, cron, Schedule.cron(cron));
        }
        RecordingTrigger instants = new RecordingTrigger(trigger);
        if (springs && trigger instanceof PeriodicTrigger periodic) {
            Duration period = periodic.getPeriodDuration();
            return periodic.isFixedRate() && !period.isZero()
                    ? schedule(
                            runnable, instants, Schedule.rate(period, () -> Instants.windowOf(instants.take(), period)))
                    : schedule(runnable, instants, Schedule.delay(period));
        }
        return schedule(runnable, instants, Schedule.custom(instants));
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable runnable, Instant start) {
        return scheduler.schedule(runnable, start);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable runnable, Instant start, Duration period) {
        RegisteredTask task =
                atRate(runnable, period, Duration.between(getClock().instant(), start));
        return new Handle<>(scheduler.scheduleAtFixedRate(task, start, period), task);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable runnable, Duration period) {
        RegisteredTask task = atRate(runnable, period, Duration.ZERO);
        return new Handle<>(scheduler.scheduleAtFixedRate(task, period), task);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable runnable, Instant start, Duration delay) {
        RegisteredTask task = new RegisteredTask(runnable, Schedule.delay(delay), this);
        return new Handle<>(scheduler.scheduleWithFixedDelay(task, start, delay), task);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable runnable, Duration delay) {
        RegisteredTask task = new RegisteredTask(runnable, Schedule.delay(delay), this);
        return new Handle<>(scheduler.scheduleWithFixedDelay(task, delay), task);
    }

    private @Nullable ScheduledFuture<?> schedule(Runnable runnable, Trigger trigger, Schedule schedule) {
        RegisteredTask task = new RegisteredTask(runnable, schedule, this);
        ScheduledFuture<?> future = scheduler.schedule(task, trigger);
        return future == null ? null : new Handle<>(future, task);
    }

    private RegisteredTask atRate(Runnable runnable, Duration period, Duration initialDelay) {
        RateWindows windows =
                new RateWindows(time.get(), period, initialDelay.isNegative() ? Duration.ZERO : initialDelay);
        return new RegisteredTask(runnable, Schedule.rate(period, windows), this);
    }

    /** The scheduler's future, whose cancellation also reaches the task's jobs. */
    private record Handle<V>(ScheduledFuture<V> future, RegisteredTask task) implements ScheduledFuture<V> {

        @Override
        public boolean cancel(boolean interrupt) {
            task.cancel();
            return future.cancel(interrupt);
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return future.getDelay(unit);
        }

        @Override
        public int compareTo(Delayed other) {
            return future.compareTo(other);
        }

        @Override
        public boolean isCancelled() {
            return future.isCancelled();
        }

        @Override
        public boolean isDone() {
            return future.isDone();
        }

        @Override
        public V get() throws InterruptedException, ExecutionException {
            return future.get();
        }

        @Override
        public V get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
            return future.get(timeout, unit);
        }
    }
}
