package dev.singleinstance.internal.observe;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.job.run.JobListener;
import dev.singleinstance.internal.job.run.JobStatus;
import dev.singleinstance.internal.job.run.RunDetails;
import dev.singleinstance.internal.store.JobId;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;

/** The meters of each job. All exist from its declaration, so that an alert on an increase sees the first one. */
public final class JobMeters implements JobListener {

    private static final String HANDED_OVER = "handed_over";
    private static final String STOPPED = "stopped";

    private final MeterRegistry registry;

    public JobMeters(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public void declared(JobStatus job) {
        Stream.of(JobRunEvent.Outcome.values()).forEach(outcome -> runs(job.name(), Text.word(outcome)));
        runs(job.name(), HANDED_OVER);
        runs(job.name(), STOPPED);
        dataLosses(job.name());
        duration(job.name());
        lateness(job.name());
        Stream.of(MissedTicks.Cause.values()).forEach(cause -> missedTicks(job.name(), cause));
        instant(
                "lock.job.last.success",
                "When the job last succeeded anywhere in the fleet, since the epoch",
                job,
                JobStatus::lastSuccess);
        instant(
                "lock.job.due",
                "When the first run after the job's last success should start, since the epoch",
                job,
                JobStatus::due);
    }

    @Override
    public void missed(JobId id, MissedTicks missed) {
        missedTicks(id.job(), missed.cause()).increment((double) missed.count());
    }

    @Override
    public void started(String job, Duration lateness) {
        lateness(job).record(lateness);
    }

    @Override
    public void dataLost(String job) {
        dataLosses(job).increment();
    }

    @Override
    public void ended(RunDetails details) {
        JobRunEvent event = details.event();
        runs(event.job(), details.handedOver() ? HANDED_OVER : details.stopped() ? STOPPED : Text.word(event.outcome()))
                .increment();
        event.duration().ifPresent(duration(event.job())::record);
    }

    private void instant(String name, String description, JobStatus job, Function<JobStatus, Optional<Instant>> value) {
        TimeGauge.builder(
                        name,
                        job,
                        TimeUnit.MILLISECONDS,
                        known -> value.apply(known)
                                .map(instant -> (double) instant.toEpochMilli())
                                .orElse(Double.NaN))
                .description(description)
                .tag("job", job.name())
                .register(registry);
    }

    private Counter missedTicks(String job, MissedTicks.Cause cause) {
        return Counter.builder("lock.job.missed")
                .description("Ticks that never ran")
                .tags("job", job, "cause", Text.word(cause))
                .register(registry);
    }

    private Counter dataLosses(String job) {
        return Counter.builder("lock.job.data.lost")
                .description("Times that the store has lost the job's record")
                .tag("job", job)
                .register(registry);
    }

    private Counter runs(String job, String outcome) {
        return Counter.builder("lock.job.runs")
                .description("Firings, by how they ended")
                .tags("job", job, "outcome", outcome)
                .register(registry);
    }

    private Timer duration(String job) {
        return Timer.builder("lock.job.duration")
                .description("How long runs took")
                .tag("job", job)
                .register(registry);
    }

    private Timer lateness(String job) {
        return Timer.builder("lock.job.lateness")
                .description("From a cron's instant to the start of its run")
                .tag("job", job)
                .register(registry);
    }
}
