package dev.singleinstance.internal.scheduling;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobRegistry;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.Trigger;
import io.micrometer.observation.ObservationRegistry;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.StringUtils;

/** Spring's runnable for one {@code @Scheduled} on a guarded method. Each run of it is a firing. */
final class GuardedTask extends ScheduledMethodRunnable {

    private final GuardedRegistrar registrar;
    private final JobRegistry registry;
    private final Job job;
    private final String zone;
    private volatile Trigger trigger = Trigger.ONCE;
    private volatile TickSource ticks = () -> null;

    private volatile @Nullable ActiveTrigger active;
    private volatile boolean retired;

    GuardedTask(ScheduledMethodRunnable plain, GuardedRegistrar registrar, JobRegistry registry, Job job, String zone) {
        super(plain.getTarget(), plain.getMethod(), plain.getQualifier(), () -> observationsOf(registrar));
        this.registrar = registrar;
        this.registry = registry;
        this.job = job;
        this.zone = zone;
    }

    /** From the annotation, since Spring's trigger does not give it out. */
    Optional<ZoneId> zone() {
        return Optional.of(zone)
                .filter(StringUtils::hasText)
                .map(name -> StringUtils.parseTimeZoneString(name).toZoneId());
    }

    void firedBy(Schedule schedule) {
        this.trigger = schedule.trigger();
        this.ticks = schedule.ticks();
    }

    /** To be called only once the task is really scheduled, since owed work may then be dispatched to it. */
    synchronized void activate(Schedule schedule) {
        if (!retired) {
            active = schedule.describe();
            registry.addTrigger(job, active, this::dispatch);
        }
    }

    /** Its bean is being destroyed. Firings that the scheduler has queued already come to nothing. */
    synchronized void retire() {
        retired = true;
        Optional.ofNullable(active).ifPresent(last -> registry.removeTrigger(job, last));
    }

    @Override
    public void run() {
        fire(new Firing(trigger, ticks.take()), super::run, observationsOf(registrar));
    }

    /** Through the scheduler, so that {@code scheduler=} and its error handler apply to a late start too. */
    private void dispatch(Firing firing) {

        Runnable again =
                new ScheduledMethodRunnable(getTarget(), getMethod(), getQualifier(), () -> ObservationRegistry.NOOP) {
                    @Override
                    public void run() {
                        fire(firing, super::run, ObservationRegistry.NOOP);
                    }
                };
        var unused = requireNonNull(registrar.getScheduler()).schedule(again, Instant.EPOCH);
    }

    private void fire(Firing firing, Runnable call, ObservationRegistry observations) {
        if (retired) {
            return;
        }

        if (ReactiveMethods.isReactive(getMethod())) {
            ReactiveFiring.runTask(
                    getTarget(), getMethod(), firing, observations, trigger.kind() == Trigger.Kind.DELAY);
        } else {
            FiringCarrier.carry(getTarget(), getMethod(), firing, call);
        }
    }

    private static ObservationRegistry observationsOf(ScheduledTaskRegistrar registrar) {
        return Objects.requireNonNullElse(registrar.getObservationRegistry(), ObservationRegistry.NOOP);
    }
}
