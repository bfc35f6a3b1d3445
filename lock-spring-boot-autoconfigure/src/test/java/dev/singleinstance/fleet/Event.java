package dev.singleinstance.fleet;

import java.time.Instant;
import java.util.Optional;

/**
 * One line of an instance's journal.
 *
 * @param run pairs a start with its end, within one instance
 * @param at on the machine's clock, never the instance's skewed one, so that journals can be merged
 */
record Event(String instance, Kind kind, String job, long run, Optional<Instant> tick, Instant at) {

    enum Kind {
        /** The scheduler fired a cron, whether or not the job then ran. */
        FIRED,
        STARTED,
        ENDED
    }

    private static final String NO_TICK = "-";

    static Event parse(String line) {
        String[] fields = line.split(" ", -1);
        return new Event(
                fields[0],
                Kind.valueOf(fields[1]),
                fields[2],
                Long.parseLong(fields[3]),
                fields[4].equals(NO_TICK) ? Optional.empty() : Optional.of(Instant.parse(fields[4])),
                Instant.parse(fields[5]));
    }

    String toLine() {
        return "%s %s %s %s %s %s\n"
                .formatted(instance, kind, job, run, tick.map(Instant::toString).orElse(NO_TICK), at);
    }
}
