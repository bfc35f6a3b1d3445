package dev.singleinstance.internal.observe;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobDataLostEvent;
import dev.singleinstance.JobRunEvent;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.run.JobListener;
import dev.singleinstance.internal.job.run.RunDetails;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationEventPublisher;

/** Publishes job events in order on a background thread, so that no listener can delay or fail a run. */
public final class EventRelay implements JobListener {
    private static final Log log = LogFactory.getLog(EventRelay.class);

    private final ApplicationEventPublisher publisher;
    private final TaskQueue queue;

    public EventRelay(ApplicationEventPublisher publisher, Timekeeper time) {
        this.publisher = publisher;
        this.queue = new TaskQueue(time::offload, 10_000, "events for JobRunEvent listeners");
    }

    @Override
    public void dataLost(String job) {
        queue.execute(() -> publish(new JobDataLostEvent(job), "JobDataLostEvent", job));
    }

    @Override
    public void ended(RunDetails details) {
        JobRunEvent event = details.event();
        queue.execute(() -> {
            publish(event, "JobRunEvent", event.job());
            publish(details, "JobRunDetails", event.job());
        });
    }

    private void publish(Object event, String type, String job) {
        try {
            publisher.publishEvent(event);
        } catch (RuntimeException | Error e) {
            log.error("A " + type + " listener failed for job " + quote(job), e);
        }
    }
}
