package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.job.Instants.later;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cron ticks that have yet to run under {@code catchUp = EVERY}. Listing a tick here also moves the record's newest
 * cron tick up to it. So an ordinary firing finds it taken, and cannot start it ahead of older ones.
 *
 * @param ticks oldest first
 * @param from listing goes on after this instant or after the record's newest cron tick, whichever is later
 * @param schedule the schedule from which the ticks that are not listed yet are worked out
 */
record Backlog(List<Instant> ticks, Instant from, String schedule) {
    static final int LIMIT = 10_000;

    /**
     * The record's backlog or, if it has none yet, an empty one. That starts no earlier than the last change of
     * schedule, since the schedule before it is no longer known.
     */
    static Backlog of(JobRules rules) {
        JobRecord record = rules.record();
        Instant cron = record.progressOf(Trigger.CRON);
        return record.backlog != null
                ? record.backlog
                : new Backlog(
                        List.of(),
                        record.whole != null && record.since != null
                                ? record.since
                                : cron == null || record.stored == null ? rules.now() : later(cron, record.since),
                        record.schedule().or(rules.triggers()::description).orElse(""));
    }

    /** The instant after which ticks have yet to be listed. */
    Instant listedUpTo(JobRecord record) {
        return later(from, record.progressOf(Trigger.CRON));
    }

    /** Whether no older tick is owed. Cheap, since a firing asks. */
    boolean isNext(Instant tick, JobRules rules) {
        return ticks.isEmpty()
                && (rules.triggers().all().isEmpty() || rules.triggers().isDescribedBy(schedule))
                && rules.triggers()
                        .ticks(Trigger.CRON, listedUpTo(rules.record()), tick.minusNanos(1))
                        .findFirst()
                        .isEmpty();
    }

    /**
     * Returns the record with its backlog brought up to date. Ticks that have come due are added, and so is
     * {@code fired}. Ticks older than {@code catchUpWithin} are dropped, and so are the oldest beyond {@link #LIMIT}.
     */
    JobRecord updated(JobRules rules, @Nullable Instant fired) {
        JobRecord record = rules.record();
        Instant tooOld = rules.now().minus(rules.settings().catchUpWithin());
        Instant cron = record.progressOf(Trigger.CRON);
        String current = record.schedule().orElse(schedule);
        NavigableSet<Instant> owed = new TreeSet<>(ticks);
        Instant after = listedUpTo(record);
        Instant nextFrom = from;
        if (rules.ticksOf(schedule)
                .ticks(Trigger.CRON, after, tooOld)
                .findFirst()
                .isPresent()) {
            nextFrom = tooOld;
        }
        after = later(after, tooOld);
        if (!rules.isSameSchedule(current, schedule)) {
            // The old schedule's ticks stay owed, and the new one's begin at the change.
            Instant changed = Objects.requireNonNullElse(record.since, rules.now());
            owed.addAll(rules.ticksOf(schedule).newestCronTicks(LIMIT, after, changed));
            after = later(after, changed);
            nextFrom = later(nextFrom, changed);
        }
        owed.addAll(rules.ticksOf(current).newestCronTicks(LIMIT, after, rules.now()));
        if (fired != null && (cron == null || fired.isAfter(cron))) {
            owed.add(fired);
        }
        Instant newest = owed.isEmpty() ? null : later(owed.last(), cron);
        owed.headSet(tooOld).clear();
        Backlog next =
                new Backlog(owed.stream().skip(Math.max(0, owed.size() - LIMIT)).toList(), nextFrom, current);
        return next.equals(record.backlog) ? record : record.withBacklog(next, newest);
    }

    Backlog without(Instant tick) {
        return new Backlog(ticks.stream().filter(other -> !other.equals(tick)).toList(), from, schedule);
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
