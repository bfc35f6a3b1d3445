package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells the log and the listeners what became of one job's firings. */
final class Reporter {

    private static final Log log = LogFactory.getLog(Reporter.class);

    private final String job;
    private final String instance;
    private final List<JobListener> listeners;

    Reporter(String job, String instance, List<JobListener> listeners) {
        this.job = job;
        this.instance = instance;
        this.listeners = listeners;
    }

    void started(Firing firing, Instant now) {
        firing.settle(Optional.empty());
        if (firing.trigger().equals(Trigger.CRON)
                && firing.repeats().isEmpty()
                && firing.failure().isEmpty()) {
            Duration lateness = Duration.between(firing.tick().orElseThrow(), now);
            listeners.forEach(listener -> listener.started(job, lateness.isNegative() ? Duration.ZERO : lateness));
        }
    }

    /** Counts a firing's first skip, and not those of its second looks. */
    void skipped(Firing firing, Outcome reason, @Nullable Throwable failure) {
        if (!firing.settle(Optional.of(reason))) {
            return;
        }
        if (log.isDebugEnabled()) {
            log.debug("Job " + quote(job)
                    + firing.tick().map(tick -> " at " + tick).orElse("") + ": " + reason);
        }
        publish(new JobRunEvent(job, reason, instance, firing.tick(), Optional.empty(), Optional.ofNullable(failure)));
    }

    void finished(Firing firing, Outcome outcome, Duration duration, @Nullable Throwable failure) {
        publish(new JobRunEvent(
                job, outcome, instance, firing.tick(), Optional.of(duration), Optional.ofNullable(failure)));
    }

    void foundWithoutHolder(RecordedRun run) {
        // An evicted holder reports its own loss.
        if (run.outcomeWithoutHolder() == Outcome.ABANDONED) {
            log.warn("The run of job " + quote(job)
                    + run.tick().map(tick -> " for " + tick).orElse("") + " was abandoned by " + quote(run.instance()));
            publish(new JobRunEvent(
                    job, Outcome.ABANDONED, run.instance(), run.tick(), Optional.empty(), Optional.empty()));
        }
    }

    private void publish(JobRunEvent event) {
        listeners.forEach(listener -> listener.ended(event));
    }
}
