package dev.singleinstance.internal.scheduling;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.job.Firing;
import dev.singleinstance.internal.job.Trigger;
import io.micrometer.observation.ObservationRegistry;
import java.time.Instant;
import java.util.Objects;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/** Spring's runnable for one {@code @Scheduled} on a guarded method. Each run of it is a firing. */
final class GuardedTask extends ScheduledMethodRunnable {

    private final ScheduledTaskRegistrar registrar;
    private volatile Trigger trigger = Trigger.ONCE;
    private volatile Ticks ticks = () -> null;

    GuardedTask(ScheduledMethodRunnable plain, ScheduledTaskRegistrar registrar) {
        super(
                plain.getTarget(),
                plain.getMethod(),
                plain.getQualifier(),
                () -> Objects.requireNonNullElse(registrar.getObservationRegistry(), ObservationRegistry.NOOP));
        this.registrar = registrar;
    }

    void firedBy(Trigger trigger, Ticks ticks) {
        this.trigger = trigger;
        this.ticks = ticks;
    }

    @Override
    public void run() {
        Stamp.carry(getTarget(), getMethod(), new Firing(trigger, ticks.take(), this::dispatch), super::run);
    }

    /** Through the scheduler, so that {@code scheduler=} and its error handler apply to a late start too. */
    private void dispatch(Firing firing) {
        Runnable again =
                new ScheduledMethodRunnable(getTarget(), getMethod(), getQualifier(), () -> ObservationRegistry.NOOP) {
                    @Override
                    public void run() {
                        Stamp.carry(getTarget(), getMethod(), firing, super::run);
                    }
                };
        var unused = requireNonNull(registrar.getScheduler()).schedule(again, Instant.EPOCH);
    }
}
