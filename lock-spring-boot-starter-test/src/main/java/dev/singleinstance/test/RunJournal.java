package dev.singleinstance.test;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobRunDetails;
import dev.singleinstance.internal.job.run.JobListener;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.job.run.StagedCrash;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The runs of one test, in the order that they began, and the crashes that the test has asked for. */
final class RunJournal implements JobListener {

    /** A run that is not over, and its place among its job's. */
    private record Open(Run run, int place, Optional<StagedCrash> crash, AtomicInteger stepsToCrash) {}

    private final TestTime time;
    private final Runnable signOfLife;
    private final List<StagedCrash> staged = new ArrayList<>();
    private final List<Open> open = new ArrayList<>();
    private final Map<String, List<@Nullable JobRunDetails>> byJob = new HashMap<>();
    private final Map<String, Queue<Integer>> crashes = new HashMap<>();

    RunJournal(TestTime time, Runnable signOfLife) {
        this.time = time;
        this.signOfLife = signOfLife;
    }

    @Override
    public synchronized void began(Run run) {
        Integer steps = crashesOf(run.job().name()).poll();
        List<@Nullable JobRunDetails> runs = placesOf(run.job().name());
        Open entry = new Open(
                run,
                runs.size(),
                Optional.ofNullable(steps).map(any -> run.stageCrash()),
                new AtomicInteger(steps == null ? -1 : steps));
        runs.add(null);
        open.add(entry);
        entry.crash().ifPresent(staged::add);
        entry.crash().filter(crash -> entry.stepsToCrash().get() == 0).ifPresent(StagedCrash::strike);
        Runnable done = time.begin("job " + quote(run.id().name()));
        var unused = run.over().thenRun(() -> over(entry)).whenComplete((noted, failure) -> done.run());
    }

    @Override
    public synchronized void stepCommitted(Run run) {
        signOfLife.run();
        open.stream()
                .filter(entry -> entry.run().equals(run) && entry.stepsToCrash().decrementAndGet() == 0)
                .forEach(entry -> entry.crash().ifPresent(StagedCrash::strike));
    }

    synchronized List<JobRunDetails> runsOf(String job) {
        // The result of a run by hand is there a moment before the run is over.
        open.stream()
                .filter(entry -> entry.run().firing().result().isDone()
                        && entry.run().firing().isByOperator())
                .toList()
                .forEach(this::over);
        return placesOf(job).stream().flatMap(Stream::ofNullable).toList();
    }

    synchronized void crashNextRun(String job, int afterSteps) {
        crashesOf(job).add(afterSteps);
    }

    /** A run that is still in progress has hung. */
    synchronized void clear() {
        open.forEach(entry -> staged.add(entry.run().stageCrash()));
        staged.forEach(StagedCrash::strike);
        staged.forEach(StagedCrash::freeLocks);
        staged.clear();
        open.clear();
        byJob.clear();
        crashes.clear();
    }

    private synchronized void over(Open entry) {
        if (open.remove(entry)) {
            placesOf(entry.run().job().name())
                    .set(
                            entry.place(),
                            entry.crash()
                                    .map(StagedCrash::details)
                                    .or(entry.run().firing()::lastReport)
                                    .orElse(null));
        }
    }

    private List<@Nullable JobRunDetails> placesOf(String job) {
        return byJob.computeIfAbsent(job, first -> new ArrayList<>());
    }

    private Queue<Integer> crashesOf(String job) {
        return crashes.computeIfAbsent(job, first -> new ArrayDeque<>());
    }
}
