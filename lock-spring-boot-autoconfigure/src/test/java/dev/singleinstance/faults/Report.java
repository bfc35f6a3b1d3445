package dev.singleinstance.faults;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.singleinstance.faults.Checker.Rule;
import dev.singleinstance.faults.Checker.Takeover;
import dev.singleinstance.faults.Event.Kind;
import dev.singleinstance.faults.Fault.Injected;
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
        List<Takeover> takeovers = checker.takeovers();
        Map<Rule, List<?>> violations = checker.violations();
        return """
                Ticks due:        %d (%d jobs for %d s)
                  outside faults: %d (%d%%)
                  missed:         %d, with no earlier run in the way
                Runs started:     %d
                Faults:           %d %s
                Leases lost:      %s
                Takeovers:        %d from a run that was still going, of which %d had been told
                Longest overlap:  %d ms
                Clean shutdowns:  %d
                %s
                """.formatted(
                        jobs * seconds,
                        jobs,
                        seconds,
                        jobs * calm,
                        Math.round(100.0 * calm / seconds),
                        checker.missed(history.ticks()).size(),
                        history.select(Kind.STARTED).count(),
                        history.faults().size(),
                        tally(history.faults().stream().map(Injected::kind)),
                        tally(history.select(Kind.TOLD).map(Event::detail)),
                        takeovers.size(),
                        takeovers.stream().filter(Takeover::toldInTime).count(),
                        checker.overlaps().stream()
                                .mapToLong(takeover -> takeover.overlap().toMillis())
                                .max()
                                .orElse(0),
                        history.select(Kind.CLOSED).count(),
                        Stream.of(Rule.values())
                                .map(rule -> verdict(rule, violations.getOrDefault(rule, List.of())))
                                .collect(joining("\n")));
    }

    private static String verdict(Rule rule, List<?> evidence) {
        return evidence.isEmpty()
                ? "held    " + rule
                : "BROKEN  %s, %d times".formatted(rule, evidence.size())
                        + evidence.stream()
                                .limit(EXAMPLES)
                                .map(example -> "\n        " + example)
                                .collect(joining());
    }

    private static <T> Map<T, Long> tally(Stream<T> items) {
        return items.collect(groupingBy(item -> item, TreeMap::new, counting()));
    }
}
