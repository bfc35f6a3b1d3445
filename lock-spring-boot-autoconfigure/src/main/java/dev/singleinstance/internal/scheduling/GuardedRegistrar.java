package dev.singleinstance.internal.scheduling;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedDelayTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.Task;
import org.springframework.scheduling.config.TriggerTask;
import org.springframework.scheduling.support.CronTrigger;

/**
 * Tells each guarded task which trigger Spring has parsed for it, and its job once it is scheduled. A task registered
 * before the context has refreshed comes through here a second time, when there is a scheduler. The tasks that the
 * application registers by hand go through a {@link TickingScheduler}.
 */
final class GuardedRegistrar extends ScheduledTaskRegistrar {

    // Spring hides a task's runnable in a wrapper, so the processor hands it over on the side.
    @SuppressWarnings("ThreadLocalUsage")
    final ThreadLocal<@Nullable GuardedTask> registering = new ThreadLocal<>();

    private final Supplier<Timekeeper> time;

    private final Set<Task> awaitingScheduler = ConcurrentHashMap.newKeySet();
    private final Map<Task, GuardedTask> deferred = new ConcurrentHashMap<>();

    GuardedRegistrar(Supplier<Timekeeper> time) {
        this.time = time;
    }

    @Override
    public @Nullable ScheduledTask scheduleTriggerTask(TriggerTask task) {
        return isByHand(task) ? ticking().scheduleTriggerTask(task) : super.scheduleTriggerTask(task);
    }

    @Override
    public @Nullable ScheduledTask scheduleCronTask(CronTask given) {
        GuardedTask fresh = registering.get();
        CronTask task = fresh == null
                ? given
                : new CronTask(
                        fresh,
                        new RecordingCronTrigger(new CalendarTrigger((CronTrigger) given.getTrigger(), fresh.zone())));
        if (isByHand(task)) {
            return ticking().scheduleCronTask(task);
        }
        GuardedTask guarded = whenScheduled(task);
        if (guarded == null) {
            return super.scheduleCronTask(task);
        }
        RecordingCronTrigger trigger = (RecordingCronTrigger) task.getTrigger();
        Schedule cron = Schedule.cron(trigger);
        guarded.firedBy(cron);
        ScheduledTask scheduled = super.scheduleCronTask(task);
        // The scheduler has asked for the first instant by now, and so shown its clock.
        guarded.activate(cron);
        return scheduled;
    }

    @Override
    public @Nullable ScheduledTask scheduleFixedRateTask(FixedRateTask task) {
        if (isByHand(task)) {
            return ticking().scheduleFixedRateTask(task);
        }
        GuardedTask guarded = whenScheduled(task);
        if (guarded != null) {
            Duration period = task.getIntervalDuration();
            Duration initialDelay = task.getInitialDelayDuration();
            activate(guarded, Schedule.rate(period, new RateWindows(time.get(), period, initialDelay)));
        }
        return super.scheduleFixedRateTask(task);
    }

    @Override
    public @Nullable ScheduledTask scheduleFixedDelayTask(FixedDelayTask task) {
        if (isByHand(task)) {
            return ticking().scheduleFixedDelayTask(task);
        }
        GuardedTask guarded = whenScheduled(task);
        if (guarded != null) {
            Duration delay = task.getIntervalDuration();
            activate(guarded, Schedule.delay(delay));
        }
        return super.scheduleFixedDelayTask(task);
    }

    private static void activate(GuardedTask guarded, Schedule schedule) {
        guarded.firedBy(schedule);
        guarded.activate(schedule);
    }

    /** A configurer runs when there is a scheduler, so a task that has had to wait for one is from {@code @Scheduled}. */
    private boolean isByHand(Task task) {
        if (getScheduler() == null) {
            awaitingScheduler.add(task);
            return false;
        }
        return !awaitingScheduler.remove(task) && !GuardedSchedulingProcessor.isProcessing();
    }

    /** Only a registrar can make the handle of a task, and only on its own scheduler. It keeps no note of the task. */
    private ScheduledTaskRegistrar ticking() {
        TaskScheduler scheduler = requireNonNull(getScheduler());
        ScheduledTaskRegistrar registrar = new ScheduledTaskRegistrar();
        registrar.setTaskScheduler(new TickingScheduler(scheduler, time));
        return registrar;
    }

    /** The guarded task behind Spring's, if there is one and this is the pass that schedules it. */
    private @Nullable GuardedTask whenScheduled(Task task) {
        GuardedTask guarded = Optional.ofNullable(registering.get()).orElseGet(() -> deferred.remove(task));
        // At once: scheduling can create the scheduler's bean, and with it other tasks, on this thread.
        registering.remove();
        if (guarded != null && getScheduler() == null) {
            deferred.put(task, guarded);
            return null;
        }
        return guarded;
    }
}
