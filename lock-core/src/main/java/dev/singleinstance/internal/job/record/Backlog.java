package dev.singleinstance.internal.job.record;

import static dev.singleinstance.internal.job.schedule.Instants.later;

import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * The cron ticks that have yet to run under {@code catchUp = EVERY}. Listing a tick here also moves the record's newest
 * cron tick up to it. So an ordinary firing finds it taken, and cannot start it ahead of older ones.
 *
 * @param ticks oldest first
 * @param from listing goes on after this instant or after the record's newest cron tick, whichever is later
 * @param schedule the schedule from which the ticks that are not listed yet are worked out
 */
public record Backlog(List<Instant> ticks, Instant from, String schedule) {
    public static final int LIMIT = 10_000;

    /** The instant after which ticks have yet to be listed. */
    public Instant listedUpTo(JobRecord record) {
        return later(from, record.progressOf(Trigger.CRON));
    }

    public Backlog without(Instant tick) {
        return new Backlog(ticks.stream().filter(other -> !other.equals(tick)).toList(), from, schedule);
    }

    public Backlog with(Instant tick) {
        return new Backlog(
                Stream.concat(Stream.of(tick), ticks.stream())
                        .distinct()
                        .sorted()
                        .toList(),
                from,
                schedule);
    }

    /** Evenly spaced ticks are stored as {@code first/step/count}, with commas between such spans. */
    String encodeTicks() {
        StringJoiner spans = new StringJoiner(",");
        for (int first = 0, end; first < ticks.size(); first = end) {
            Duration step = Duration.between(ticks.get(first), ticks.get(Math.min(first + 1, ticks.size() - 1)));
            end = first + 1;
            while (end < ticks.size() && ticks.get(end - 1).plus(step).equals(ticks.get(end))) {
                end++;
            }
            spans.add(ticks.get(first) + "/" + step + "/" + (end - first));
        }
        return spans.toString();
    }

    static List<Instant> decodeTicks(String text) {
        return Stream.of(text.split(",", -1))
                .filter(span -> !span.isEmpty())
                .flatMap(span -> {
                    String[] words = (span + "//").split("/", -1);
                    Duration step = Duration.parse(words[1]);
                    return Stream.iterate(Instant.parse(words[0]), tick -> tick.plus(step))
                            .limit(Math.min(LIMIT, Long.parseLong(words[2])));
                })
                .toList();
    }
}
