package dev.singleinstance.internal.scheduling;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;

/**
 * Remembers the instants that a trigger hands to the scheduler, so that a firing knows its tick however late or early it
 * is. It keeps several, because the asynchronous scheduler asks for the next before this one has run.
 */
final class RecordingTrigger implements Trigger, TickSource {

    private static final int CAPACITY = 64;

    private final Trigger delegate;
    private final Deque<Instant> handedOut = new ArrayDeque<>();
    private volatile Clock clock = Clock.system(ZoneId.systemDefault());

    private @Nullable Instant dropped;

    RecordingTrigger(Trigger delegate) {
        this.delegate = delegate;
    }

    @Override
    public @Nullable Instant nextExecution(TriggerContext context) {
        Instant next = delegate.nextExecution(context);
        clock = context.getClock();
        if (next != null) {
            remember(next);
        }
        return next;
    }

    /**
     * Returns the tick of the firing that is starting now. That is the newest instant that is due, and not the oldest,
     * since the executor may have rejected an earlier firing. If none is due yet, the firing is early and gets the
     * oldest.
     */
    @Override
    public synchronized Instant take() {
        Instant now = clock.instant();
        for (Iterator<Instant> newestFirst = handedOut.descendingIterator(); newestFirst.hasNext(); ) {
            Instant instant = newestFirst.next();
            if (!instant.isAfter(now)) {
                newestFirst.remove();
                return instant;
            }
        }
        // More firings were queued than we remember instants for. Give this one an old tick, and not one that is still
        // to come.
        if (dropped != null && (handedOut.isEmpty() || handedOut.getFirst().isAfter(now.plusMillis(500)))) {
            return dropped;
        }
        return Objects.requireNonNullElse(handedOut.pollFirst(), Instant.EPOCH);
    }

    private synchronized void remember(Instant instant) {
        handedOut.addLast(instant);
        if (handedOut.size() > CAPACITY) {
            dropped = handedOut.removeFirst();
        }
    }
}
