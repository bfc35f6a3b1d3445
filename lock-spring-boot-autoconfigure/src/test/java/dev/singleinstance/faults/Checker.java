package dev.singleinstance.faults;

import dev.singleinstance.faults.Event.Kind;
import dev.singleinstance.faults.History.Stall;
import dev.singleinstance.faults.SafetyChecker.Takeover;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Holds a history against the promises. It knows nothing of the store or of what the jobs do. */
final class Checker {

    enum Rule {
        NO_TICK_STARTS_TWICE,
        NO_VALID_LEASES_OVERLAP,
        HOLDERS_ARE_TOLD_BEFORE_SUCCESSORS_BEGIN,
        NO_MORE_HOLDERS_THAN_PERMITS,
        MISSED_TICKS_FALL_IN_FAULTS,
        NO_KEY_IS_LEFT,
        NO_THREAD_IS_LEFT
    }

    record Miss(String job, Tick tick) {}

    /** After its method returns, a run holds the lock while it writes its outcome and releases. */
    private static final long WINDING_UP = Timing.STARVATION.toNanos();

    final SafetyChecker safety;
    private final History history;
    private final Map<String, List<Run>> runsByJob;

    Checker(History history) {
        this.history = history;
        this.safety = new SafetyChecker(history.runs());
        this.runsByJob = history.runsByJob();
    }

    /** The evidence against each rule that was broken. */
    Map<Rule, List<?>> violations() {
        Map<Rule, List<?>> violations = new EnumMap<>(Rule.class);
        violations.put(Rule.NO_TICK_STARTS_TWICE, safety.repeatedWork());
        violations.put(Rule.NO_VALID_LEASES_OVERLAP, safety.overlaps());
        violations.put(Rule.HOLDERS_ARE_TOLD_BEFORE_SUCCESSORS_BEGIN, untoldHolders());
        violations.put(Rule.NO_MORE_HOLDERS_THAN_PERMITS, crowds(Calling.PERMITS));
        violations.put(Rule.MISSED_TICKS_FALL_IN_FAULTS, missed(history.calmTicks()));
        violations.put(Rule.NO_KEY_IS_LEFT, keysLeft());
        violations.put(Rule.NO_THREAD_IS_LEFT, threadsLeft());
        violations.values().removeIf(List::isEmpty);
        return violations;
    }

    /** The times at which a call got its permit while so many others had a valid one. */
    List<Span> crowds(int others) {
        List<Span> valid = history.runs().stream()
                .filter(run -> run.jobName().equals(Calling.API))
                .flatMap(run -> run.valid().stream())
                .toList();
        return valid.stream()
                .filter(own -> valid.stream()
                                .filter(span -> span.from() <= own.from() && own.from() <= span.to())
                                .count()
                        > others)
                .toList();
    }

    /** Those that never started, although no earlier run was in their way. */
    List<Miss> missed(List<Tick> ticks) {
        List<Miss> missed = new ArrayList<>();
        for (String job : history.jobs()) {
            List<Run> runs = runsByJob.getOrDefault(job, List.of());
            ticks.stream()
                    .filter(tick -> runs.stream().noneMatch(run -> accountsFor(run, tick)))
                    .forEach(tick -> missed.add(new Miss(job, tick)));
        }
        return missed;
    }

    private static boolean accountsFor(Run run, Tick tick) {
        int order = run.tick().orElseThrow().compareTo(tick.instant());
        return order == 0 || (order < 0 && run.end() + WINDING_UP > tick.at());
    }

    /** A JVM that stood still cannot be told. If it believes in its lease after waking, that is an overlap. */
    private List<Takeover> untoldHolders() {
        List<Stall> stalls = history.stalls();
        return safety.untoldHolders().stream()
                .filter(takeover -> {
                    long begun = takeover.successor().start();
                    Span notice = new Span(begun - Timing.NOTICE.toNanos(), begun);
                    return stalls.stream()
                            .noneMatch(stall ->
                                    stall.jvm().equals(takeover.holder().jvm())
                                            && stall.span().overlaps(notice));
                })
                .toList();
    }

    /** A release can fail in a troubled shutdown. Its lock is then left to expire. */
    private List<Store.Key> keysLeft() {
        return history.ending().stream()
                .flatMap(ending -> {
                    boolean troubled = history.troubles().stream().anyMatch(ending.shutdown()::overlaps);
                    return ending.keysLeft().stream().filter(key -> !(troubled && key.expires()));
                })
                .toList();
    }

    private List<Event> threadsLeft() {
        return history.select(Kind.CLOSED)
                .filter(closed -> !closed.detail().isEmpty())
                .toList();
    }
}
