package dev.singleinstance.internal.scheduling;

import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.CronCalendar;
import dev.singleinstance.internal.job.schedule.Instants;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One of Spring's schedules, in the terms of a job. The suppliers are to be asked only once the task is scheduled.
 *
 * @param nextAfter the first tick after an instant, if that can be told
 */
record Schedule(
        Trigger trigger,
        TickSource ticks,
        Supplier<String> description,
        Function<Instant, Optional<Instant>> nextAfter,
        Supplier<Optional<CronCalendar>> calendar) {

    static final String CUSTOM = "custom trigger";

    static Schedule cron(RecordingCronTrigger ticks) {
        CalendarTrigger cron = ticks.cron;
        return new Schedule(
                Trigger.CRON,
                ticks,
                cron::describe,
                after -> cron.calendar().nextAfter(after),
                () -> Optional.of(cron.calendar()));
    }

    static Schedule rate(Duration period, TickSource windows) {
        return new Schedule(
                new Trigger(Trigger.Kind.RATE, period),
                windows,
                () -> "fixedRate " + period,
                after -> Optional.of(Instants.windowOf(after, period).plus(period)),
                Optional::empty);
    }

    static Schedule delay(Duration delay) {
        return new Schedule(
                new Trigger(Trigger.Kind.DELAY, delay),
                () -> null,
                () -> "fixedDelay " + delay,
                after -> Optional.empty(),
                Optional::empty);
    }

    /** Its instants count as a cron's. Only the scheduler may ask for them, since the trigger may keep state or block. */
    static Schedule custom(TickSource instants) {
        return new Schedule(Trigger.CRON, instants, () -> CUSTOM, after -> Optional.empty(), Optional::empty);
    }

    ActiveTrigger describe() {
        return new ActiveTrigger(trigger, description.get(), nextAfter, calendar.get());
    }
}
