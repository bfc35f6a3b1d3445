package dev.singleinstance.faults;

import dev.singleinstance.faults.Event.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One start of a job.
 * @param job for a key or a shard, the job's name, a slash, and the key or the shard's number
 * @param tick empty for a fixed delay
 * @param valid from the start to the last time that the lease said it was held; empty if it never did
 * @param end for a run that never ended, its JVM's last sign of life
 */
record Run(
        String jvm,
        String job,
        Optional<Instant> tick,
        long start,
        Optional<Span> valid,
        Optional<Event> told,
        long end,
        boolean ended,
        boolean threw,
        Attempt attempt) {

    /** What {@code LockContext} told a run. */
    record Attempt(int number, int shard, int shards) {

        /** Every run of a plain job counts as this, so that none passes for a rerun. */
        static final Attempt ONLY = new Attempt(1, 0, 1);

        static Attempt parse(String detail) {
            if (detail.isEmpty()) {
                return ONLY;
            }
            int[] numbers =
                    Stream.of(detail.split(" ", -1)).mapToInt(Integer::parseInt).toArray();
            return new Attempt(numbers[0], numbers[1], numbers[2]);
        }

        String detail() {
            return number + " " + shard + " " + shards;
        }
    }

    /** The events are those of one run, with its start first. */
    static Run of(List<Event> events, long lastSignOfLife) {
        Event start = events.get(0);
        Optional<Event> end = last(Kind.ENDED, events);
        return new Run(
                start.jvm(),
                start.job(),
                start.tick(),
                start.at(),
                last(Kind.HELD, events).map(held -> new Span(start.at(), held.at())),
                last(Kind.TOLD, events),
                end.map(Event::at).orElse(lastSignOfLife),
                end.isPresent(),
                end.filter(event -> !event.detail().isEmpty()).isPresent(),
                Attempt.parse(start.detail()));
    }

    /** Whether the method returned, with a lease that was not known to be lost. */
    boolean finished() {
        return ended && !threw && told.isEmpty();
    }

    /** Without the key or the shard. */
    String jobName() {
        return job.split("/", -1)[0];
    }

    Duration length() {
        return Duration.ofNanos(end - start);
    }

    private static Optional<Event> last(Kind kind, List<Event> events) {
        return events.stream().filter(event -> event.kind() == kind).max(Comparator.comparingLong(Event::at));
    }
}
