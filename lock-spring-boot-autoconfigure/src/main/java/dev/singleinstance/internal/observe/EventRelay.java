package dev.singleinstance.internal.observe;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.JobListener;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;

/** Publishes job events in order on a background thread, so that no listener can delay or fail a run. */
public final class EventRelay implements JobListener {

    private static final Log log = LogFactory.getLog(EventRelay.class);
    private static final int CAPACITY = 10_000;

    private final ApplicationEventPublisher publisher;
    private final Timekeeper time;
    private final Queue<JobRunEvent> queue = new ArrayDeque<>();
    private boolean publishing;
    private boolean overflowed;

    public EventRelay(ApplicationEventPublisher publisher, Timekeeper time) {
        this.publisher = publisher;
        this.time = time;
    }

    @Override
    public void ended(JobRunEvent event) {
        if (enqueue(event)) {
            time.offload(this::publishAll);
        }
    }

    /** Whether the caller must start the publishing. */
    private synchronized boolean enqueue(JobRunEvent event) {
        if (queue.size() < CAPACITY) {
            queue.add(event);
        } else if (!overflowed) {
            overflowed = true;
            log.warn("JobRunEvent listeners are " + CAPACITY + " events behind, so events are being dropped");
        }
        boolean idle = !publishing;
        publishing = true;
        return idle;
    }

    private synchronized @Nullable JobRunEvent next() {
        JobRunEvent event = queue.poll();
        publishing = event != null;
        overflowed &= publishing;
        return event;
    }

    private void publishAll() {
        for (JobRunEvent event = next(); event != null; event = next()) {
            try {
                publisher.publishEvent(event);
            } catch (RuntimeException | Error e) {
                log.error("A JobRunEvent listener failed for job " + quote(event.job()), e);
            }
        }
    }
}
