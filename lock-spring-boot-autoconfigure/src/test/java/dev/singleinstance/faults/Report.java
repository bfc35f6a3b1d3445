package dev.singleinstance.faults;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.singleinstance.faults.Checker.Rule;
import dev.singleinstance.faults.Event.Kind;
import dev.singleinstance.faults.Fault.Injected;
import dev.singleinstance.faults.SafetyChecker.Takeover;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A history's figures: what each rule found, and how much it had to look at. */
final class Report {

    private static final int EXAMPLES = 3;

    private Report() {}

    static String of(History history) {
        Checker checker = new Checker(history);
        int jobs = history.jobs().size();
        int seconds = history.ticks().size();
        int calm = history.calmTicks().size();
        List<Takeover> takeovers = checker.safety.takeovers();
        Map<Rule, List<?>> violations = checker.violations();
        return """
                Ticks due:        %d (%d jobs for %d s)
                  outside faults: %d (%d%%)
                  missed:         %d, with no earlier run in the way
                Runs started:     %d
                  late by:        %s
                Faults:           %d %s
                Leases lost:      %s
                Takeovers:        %d from a run that was still going, of which %d had been told
                Longest overlap:  %d ms
                All permits held: %d times
                Clean shutdowns:  %d
                %s
                %s""".formatted(
                        jobs * seconds,
                        jobs,
                        seconds,
                        jobs * calm,
                        Math.round(100.0 * calm / seconds),
                        checker.missed(history.ticks()).size(),
                        history.select(Kind.STARTED).count(),
                        lateness(history),
                        history.faults().size(),
                        tally(history.faults().stream().map(Injected::kind)),
                        tally(history.select(Kind.TOLD).map(Event::detail)),
                        takeovers.size(),
                        takeovers.stream().filter(Takeover::toldInTime).count(),
                        checker.safety.overlaps().stream()
                                .mapToLong(takeover -> takeover.overlap().toMillis())
                                .max()
                                .orElse(0),
                        checker.crowds(Calling.PERMITS - 1).size(),
                        history.select(Kind.CLOSED).count(),
                        Stream.of(Rule.values())
                                .map(rule -> verdict(rule, violations.getOrDefault(rule, List.of())))
                                .collect(joining("\n")),
                        new MissedTicks(history).explain(history.calmTicks()));
    }

    /** Outside faults, this shows how close to saturation the machine was. */
    private static String lateness(History history) {
        Map<Instant, Long> due = history.calmTicks().stream().collect(toMap(Tick::instant, Tick::at));
        long[] millis = history.select(Kind.STARTED)
                .flatMap(start -> start.tick().map(due::get).map(at -> start.at() - at).stream())
                .mapToLong(nanos -> Duration.ofNanos(nanos).toMillis())
                .sorted()
                .toArray();
        return millis.length == 0
                ? "unknown"
                : "%d ms (median), %d ms (p99), outside faults"
                        .formatted(millis[millis.length / 2], millis[millis.length * 99 / 100]);
    }

    static String verdict(Enum<?> rule, List<?> evidence) {
        return evidence.isEmpty()
                ? "held    " + rule
                : "BROKEN  %s, %d times".formatted(rule, evidence.size())
                        + evidence.stream()
                                .limit(EXAMPLES)
                                .map(example -> "\n        " + example)
                                .collect(joining());
    }

    static <T> Map<T, Long> tally(Stream<T> items) {
        return items.collect(groupingBy(item -> item, TreeMap::new, counting()));
    }
}
