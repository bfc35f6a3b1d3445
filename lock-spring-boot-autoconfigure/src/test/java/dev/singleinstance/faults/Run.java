package dev.singleinstance.faults;

import dev.singleinstance.faults.Event.Kind;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * One start of a job.
 *
 * @param valid from the start to the last time that the lease said it was held; empty if it never did
 * @param end for a run that never ended, its JVM's last sign of life
 */
record Run(String jvm, String job, long tick, long start, Optional<Span> valid, Optional<Event> told, long end) {

    /** The events are those of one run, with its start first. */
    static Run of(List<Event> events, long lastSignOfLife) {
        Event start = events.get(0);
        String[] detail = start.detail().split(" ", -1);
        return new Run(
                start.jvm(),
                detail[0],
                Long.parseLong(detail[1]),
                start.at(),
                last(Kind.HELD, events).map(held -> new Span(start.at(), held.at())),
                last(Kind.TOLD, events),
                last(Kind.ENDED, events).map(Event::at).orElse(lastSignOfLife));
    }

    private static Optional<Event> last(Kind kind, List<Event> events) {
        return events.stream().filter(event -> event.kind() == kind).max(Comparator.comparingLong(Event::at));
    }
}
