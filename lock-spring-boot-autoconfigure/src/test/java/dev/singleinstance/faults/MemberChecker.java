package dev.singleinstance.faults;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.singleinstance.faults.Event.Kind;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Holds a history of {@link MemberJobs} against the promises for keys and shards. {@link Checker} takes each key and shard for a
 * job, so overlaps, attempts that start twice, missed ticks and leftovers are its business.
 */
final class MemberChecker {

    enum Rule {
        EACH_FURTHER_ATTEMPT_HAS_A_CAUSE,
        NO_RUN_STARTS_AFTER_UNSCHEDULE,
        EACH_ONCE_RUNS_ONCE,
        EACH_TICK_GETS_ALL_ITS_SHARDS,
        SHARDED_JOBS_GO_ON
    }

    record Lacking(String job, Instant tick, int shard) {}

    /** The time from a write of a record to the start of its method, or from the end of a method to the next write. */
    private static final long GRACE = Timing.STARVATION.toNanos();

    private static final List<String> SHARDED = List.of(MemberJobs.SWEEP, MemberJobs.LEDGER);

    private final History history;
    private final List<Run> runs;
    private final Map<String, List<Run>> runsByMember;
    private final List<Span> troubles;

    MemberChecker(History history) {
        this.history = history;
        this.runs =
                history.runs().stream().filter(run -> run.job().contains("/")).toList();
        this.runsByMember = runs.stream().collect(groupingBy(Run::job));
        this.troubles = history.troubles();
    }

    /** The evidence against each rule that was broken. */
    Map<Rule, List<?>> violations() {
        Map<Rule, List<?>> violations = new EnumMap<>(Rule.class);
        violations.put(Rule.EACH_FURTHER_ATTEMPT_HAS_A_CAUSE, needlessAttempts());
        violations.put(
                Rule.NO_RUN_STARTS_AFTER_UNSCHEDULE,
                history.select(Kind.UNSCHEDULED)
                        .flatMap(this::forbiddenAfter)
                        .distinct()
                        .toList());
        violations.put(Rule.EACH_ONCE_RUNS_ONCE, oncesNotRunOnce());

        violations.put(
                Rule.EACH_TICK_GETS_ALL_ITS_SHARDS,
                Stream.concat(unstartedShards(), unfinishedShards()).toList());

        violations.put(Rule.SHARDED_JOBS_GO_ON, stuckJobs());
        violations.values().removeIf(List::isEmpty);
        return violations;
    }

    /** Whether nothing is owed that more time could bring. */
    boolean isSettled() {
        return oncesNotRunOnce().isEmpty() && stuckJobs().isEmpty();
    }

    /** What each rule found, and how much it had to look at. */
    String report() {
        Map<Rule, List<?>> violations = violations();
        return """
                Runs of keys and shards: %s
                  retries and reruns:    %d
                Calls of schedule:       %d, for %d once keys among others
                Calls of unschedule:     %d; %d runs entered their method after one had returned
                Sharded ticks, by count: %s
                %s
                """.formatted(
                        Report.tally(runs.stream().map(run -> run.jobName())),
                        runs.stream().filter(run -> run.attempt().number() > 1).count(),
                        history.select(Kind.SCHEDULED).count(),
                        onces().count(),
                        history.select(Kind.UNSCHEDULED).count(),
                        history.select(Kind.UNSCHEDULED)
                                .flatMap(call -> runsAfter(call).stream())
                                .distinct()
                                .count(),
                        Report.tally(SHARDED.stream()
                                .flatMap(job -> ticksOf(job).values().stream())
                                .map(MemberChecker::count)),
                        Stream.of(Rule.values())
                                .map(rule -> Report.verdict(rule, violations.getOrDefault(rule, List.of())))
                                .collect(joining("\n")));
    }

    /** A run that finished is repeated only if a fault kept it from saying so. */
    private List<Run> needlessAttempts() {
        return runs.stream()
                .filter(later -> later.attempt().number() > 1)
                .filter(later -> runsByMember.get(later.job()).stream()
                        .anyMatch(earlier -> earlier.tick().equals(later.tick())
                                && earlier.attempt().number() == later.attempt().number() - 1
                                && earlier.finished()
                                && !troubled(earlier.end(), earlier.end() + GRACE)))
                .toList();
    }

    /** Up to the key's next call of {@code schedule}. */
    private List<Run> runsAfter(Event unscheduled) {
        long until = history.select(Kind.SCHEDULING)
                .filter(call -> call.at() > unscheduled.at() && call.job().equals(unscheduled.job()))
                .mapToLong(Event::at)
                .min()
                .orElse(Long.MAX_VALUE);
        return runsByMember.getOrDefault(unscheduled.job(), List.of()).stream()
                .filter(run -> run.start() > unscheduled.at() && run.start() < until)
                .toList();
    }

    /**
     * A run is in progress from the write of its record, which the journal does not see. So one run with a valid lease may still
     * enter its method, if its tick was already due, and if it does so at once or a fault held it up.
     */
    private Stream<Run> forbiddenAfter(Event unscheduled) {
        List<Run> after = runsAfter(unscheduled);
        return Stream.concat(
                after.stream().filter(run -> run.valid().isPresent()).skip(1),
                after.stream()
                        .filter(run -> run.tick()
                                        .orElseThrow()
                                        .isAfter(unscheduled.tick().orElseThrow())
                                || (run.start() > unscheduled.at() + GRACE
                                        && !troubled(unscheduled.at(), run.start()))));
    }

    private Stream<String> onces() {
        return history.select(Kind.SCHEDULED)
                .map(Event::job)
                .filter(key -> key.startsWith(MemberJobs.ONCE + "/"))
                .distinct();
    }

    /** The other rules limit the attempts of its one tick. */
    private List<String> oncesNotRunOnce() {
        return onces().filter(key -> {
                    List<Run> ofKey = runsByMember.getOrDefault(key, List.of());
                    return ofKey.stream().noneMatch(MemberChecker::returned)
                            || ofKey.stream().map(Run::tick).distinct().count() > 1;
                })
                .toList();
    }

    /** A fault can cut an attempt off before its method, and the sweep's next tick then overtakes the rerun. */
    private Stream<Lacking> unstartedShards() {
        NavigableMap<Instant, List<Run>> ticks = ticksOf(MemberJobs.SWEEP);
        return ticks.keySet().stream().flatMap(tick -> {
            Map.Entry<Instant, List<Run>> next = ticks.higherEntry(tick);
            List<Run> ofTick = ticks.get(tick);
            return next == null
                            || troubled(
                                    ofTick.get(0).start(),
                                    next.getValue().get(0).start())
                    ? Stream.empty()
                    : lacking(MemberJobs.SWEEP, tick, ofTick, run -> true);
        });
    }

    /** Nothing excuses a shard of the ledger, from its first tick up to the one that was going at the end. */
    private Stream<Lacking> unfinishedShards() {
        NavigableMap<Instant, List<Run>> ticks = ticksOf(MemberJobs.LEDGER);
        return ticks.isEmpty()
                ? Stream.empty()
                : Stream.iterate(
                                ticks.firstKey(), ticks.lastKey()::isAfter, tick -> tick.plus(MemberJobs.LEDGER_PERIOD))
                        .flatMap(tick -> lacking(
                                MemberJobs.LEDGER, tick, ticks.getOrDefault(tick, List.of()), MemberChecker::returned));
    }

    private static Stream<Lacking> lacking(String job, Instant tick, List<Run> ofTick, Predicate<Run> enough) {
        return IntStream.range(0, ofTick.isEmpty() ? 1 : count(ofTick))
                .filter(shard -> ofTick.stream()
                        .filter(enough)
                        .noneMatch(run -> run.attempt().shard() == shard))
                .mapToObj(shard -> new Lacking(job, tick, shard));
    }

    /** Those that have started no tick that came due after the last fault. */
    private List<String> stuckJobs() {
        long lastFault = history.faults().stream()
                .mapToLong(fault -> fault.span().to())
                .max()
                .orElse(Long.MIN_VALUE);
        return history.ticks().stream()
                .filter(tick -> tick.at() > lastFault)
                .limit(1)
                .flatMap(tick -> SHARDED.stream().filter(job -> ticksOf(job).ceilingKey(tick.instant()) == null))
                .toList();
    }

    private NavigableMap<Instant, List<Run>> ticksOf(String job) {
        return runsOf(job).collect(groupingBy(run -> run.tick().orElseThrow(), TreeMap::new, toList()));
    }

    private Stream<Run> runsOf(String job) {
        return runs.stream().filter(run -> run.job().startsWith(job + "/"));
    }

    private static int count(List<Run> ofTick) {
        return ofTick.get(0).attempt().shards();
    }

    private static boolean returned(Run run) {
        return run.ended() && !run.threw();
    }

    private boolean troubled(long from, long to) {
        return troubles.stream().anyMatch(new Span(from, to)::overlaps);
    }
}
