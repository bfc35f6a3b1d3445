package dev.singleinstance.internal.scheduling;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.Trigger;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedDelayTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/**
 * Tells each guarded task which trigger Spring has parsed for it. A task registered before the context has refreshed
 * comes through here a second time, when it is really scheduled.
 */
final class GuardedRegistrar extends ScheduledTaskRegistrar {

    // Spring hides a task's runnable in a wrapper, so the processor hands it over on the side.
    @SuppressWarnings("ThreadLocalUsage")
    final ThreadLocal<@Nullable GuardedTask> registering = new ThreadLocal<>();

    private final Supplier<Timekeeper> time;
    private final Map<FixedRateTask, GuardedTask> deferredRates = new ConcurrentHashMap<>();

    GuardedRegistrar(Supplier<Timekeeper> time) {
        this.time = time;
    }

    @Override
    public @Nullable ScheduledTask scheduleCronTask(CronTask task) {
        GuardedTask guarded = handedOver();
        if (guarded == null) {
            return super.scheduleCronTask(task);
        }
        RecordingCronTrigger trigger = new RecordingCronTrigger(task.getExpression(), task.getTrigger());
        guarded.firedBy(Trigger.CRON, trigger);
        return super.scheduleCronTask(new CronTask(guarded, trigger));
    }

    @Override
    public @Nullable ScheduledTask scheduleFixedRateTask(FixedRateTask task) {
        GuardedTask guarded = Optional.ofNullable(handedOver()).orElseGet(() -> deferredRates.remove(task));
        if (guarded != null && getScheduler() == null) {
            deferredRates.put(task, guarded);
        } else if (guarded != null) {
            Duration period = task.getIntervalDuration();
            guarded.firedBy(
                    new Trigger(Trigger.Kind.RATE, period),
                    new RateWindows(time.get(), period, task.getInitialDelayDuration()));
        }
        return super.scheduleFixedRateTask(task);
    }

    @Override
    public @Nullable ScheduledTask scheduleFixedDelayTask(FixedDelayTask task) {
        GuardedTask guarded = handedOver();
        if (guarded != null) {
            guarded.firedBy(new Trigger(Trigger.Kind.DELAY, task.getIntervalDuration()), () -> null);
        }
        return super.scheduleFixedDelayTask(task);
    }

    /** Taken at once: scheduling can create the scheduler's bean, and with it other tasks, on this thread. */
    private @Nullable GuardedTask handedOver() {
        GuardedTask guarded = registering.get();
        registering.remove();
        return guarded;
    }
}
