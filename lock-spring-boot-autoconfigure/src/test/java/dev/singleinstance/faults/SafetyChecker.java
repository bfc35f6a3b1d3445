package dev.singleinstance.faults;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import static java.util.stream.Collectors.groupingBy;

/** Holds runs against promises 1 to 3, for jobs, keys and shards alike. The fault harness and the model both use it. */
final class SafetyChecker {

    /** Two runs of one job. The second had a valid lease, and began before the first had ended. */
    record Takeover(Run holder, Run successor) {

        boolean toldInTime() {
            return holder.told().filter(told -> told.at() < successor.start()).isPresent();
        }

        Duration overlap() {
            long end = Math.min(holder.valid().map(Span::to).orElse(holder.start()), successor.valid().orElseThrow().to());
            return Duration.ofNanos(end - successor.start());
        }
    }

    private final List<Run> runs;

    /** The runs must be in the order that they started. */
    SafetyChecker(List<Run> runs) {
        this.runs = runs;
    }

    /** A shard's name is its job's, a slash and its number. A run of the whole job conflicts with all shards. */
    List<Takeover> takeovers() {
        List<Takeover> takeovers = new ArrayList<>();
        for (List<Run> ofJob : runs.stream().collect(groupingBy(Run::jobName)).values()) {
            for (int i = 0; i < ofJob.size(); i++) {
                Run holder = ofJob.get(i);
                ofJob.subList(i + 1, ofJob.size()).stream()
                        .takeWhile(later -> later.start() <= holder.end())
                        .filter(later -> later.job().equals(holder.job()) || later.attempt().shards() != holder.attempt().shards())
                        // A JVM that froze just before the method can enter it with a lease that is long gone.
                        .filter(later -> later.valid().isPresent())
                        .forEach(later -> takeovers.add(new Takeover(holder, later)));
            }
        }
        return takeovers;
    }

    List<Takeover> overlaps() {
        return takeovers().stream().filter(takeover -> !takeover.overlap().isNegative()).toList();
    }

    List<Takeover> untoldHolders() {
        return takeovers().stream().filter(takeover -> !takeover.toldInTime()).toList();
    }

    /** An attempt of a tick that started twice, or shards of a tick that disagree on their count. */
    List<List<Run>> repeatedWork() {
        return Stream.concat(
                        groups(run -> List.of(run.job(), run.tick(), run.attempt().number())).filter(starts -> starts.size() > 1),
                        groups(run -> List.of(run.jobName(), run.tick())).filter(SafetyChecker::disagree))
                .toList();
    }

    private Stream<List<Run>> groups(Function<Run, Object> by) {
        return runs.stream().filter(run -> run.tick().isPresent()).collect(groupingBy(by)).values().stream();
    }

    private static boolean disagree(List<Run> ofTick) {
        int count = ofTick.get(0).attempt().shards();
        return ofTick.stream().anyMatch(run -> run.attempt().shards() != count || run.attempt().shard() >= count);
    }
}
