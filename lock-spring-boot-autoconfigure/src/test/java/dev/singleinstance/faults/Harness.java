package dev.singleinstance.faults;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.faults.Fault.Injected;
import dev.singleinstance.faults.History.Ending;
import dev.singleinstance.testing.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.springframework.util.FileSystemUtils;

/** Runs a workload on a fleet of JVMs, injects faults, and collects the history. It judges nothing. */
final class Harness implements AutoCloseable {

    private static final int CALM_TICKS_PER_ROUND = 4;

    private final Store store;
    private final Workload workload;
    private final Path dir;
    private final Journals journals;
    private final StallWatch stalls;
    private final List<Instance> instances = new ArrayList<>();
    private final List<Injected> faults = new CopyOnWriteArrayList<>();
    private Tick firstTick;

    /** The folder is emptied, and keeps the logs, the journals and the list of faults. */
    Harness(Store store, Workload workload, Path dir) throws IOException {
        this.store = store;
        this.workload = workload;
        this.dir = dir.toAbsolutePath();
        FileSystemUtils.deleteRecursively(dir);
        Files.createDirectories(dir);
        journals = new Journals(dir);
        // The proxies run here, so a stall of this JVM holds up every instance.
        stalls = new StallWatch(new Journal(dir, "harness"));
    }

    /** Returns once every instance is up. Ticks are owed from then on. */
    List<Instance> start(int size) {
        for (int i = 0; i < size; i++) {
            instances.add(new Instance((char) ('a' + i), store, workload, dir));
        }
        instances.forEach(Instance::launch);
        instances.forEach(Instance::awaitUp);
        Instant now = Instant.now();
        firstTick = new Tick(now.getEpochSecond(), System.nanoTime() - now.getNano()).plus(1);
        return List.copyOf(instances);
    }

    /** Injects the round's faults, and then waits for some ticks that no fault excuses. */
    void play(List<Fault> round) throws Exception {
        int holder = awaitFreshHolder();
        Threads.inParallel(round.size(), i -> {
            Fault fault = round.get(i);
            faults.add(Injector.inject(fault, instances.get((holder + fault.victim()) % instances.size()), store));
        });
        Files.writeString(
                dir.resolve("faults.log"),
                faults.stream().map(fault -> fault + "\n").collect(joining()));
        long lastFault =
                faults.stream().mapToLong(fault -> fault.span().to()).max().orElseThrow();
        awaitHistory(
                "ticks outside any fault",
                history -> history.calmTicks().stream()
                                .filter(tick -> tick.at() > lastFault)
                                .count()
                        >= CALM_TICKS_PER_ROUND);
    }

    /** Returns the first history that meets the condition. */
    History awaitHistory(String description, Predicate<History> condition) {
        return await("%s (logs in %s)".formatted(description, dir))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(250))
                .atMost(Duration.ofMinutes(2))
                .until(this::soFar, condition);
    }

    History soFar() {
        List<Tick> ticks = ticksSoFar();
        return new History(workload.jobs(), ticks, journals.read(), List.copyOf(faults), Optional.empty());
    }

    /** Shuts every instance down, and returns the whole history. */
    History finish() {
        List<Tick> ticks = ticksSoFar();
        long from = System.nanoTime();
        instances.forEach(instance -> instance.process().terminate());
        instances.forEach(Instance::awaitCleanExit);
        Ending ending = new Ending(new Span(from, System.nanoTime()), store.leftoverKeys());
        return new History(workload.jobs(), ticks, journals.read(), List.copyOf(faults), Optional.of(ending));
    }

    @Override
    public void close() {
        instances.forEach(Instance::close);
        stalls.close();
    }

    /** Those that have had their whole period. They come from the clock, so no instance can hide one. */
    private List<Tick> ticksSoFar() {
        long count = (System.nanoTime() - firstTick.at()) / Timing.PERIOD.toNanos();
        return LongStream.range(0, count).mapToObj(firstTick::plus).toList();
    }

    private int awaitFreshHolder() {
        long since = System.nanoTime() - Timing.PERIOD.dividedBy(2).toNanos();
        History history = awaitHistory(
                "a long run starts", sofar -> holderSince(since, sofar).isPresent());
        String jvm = holderSince(since, history).orElseThrow();
        return IntStream.range(0, instances.size())
                .filter(i -> instances.get(i).jvm().equals(jvm))
                .findFirst()
                .orElseThrow();
    }

    private Optional<String> holderSince(long since, History history) {
        return history.runs().stream()
                .filter(run -> run.start() > since && workload.longJobs().contains(run.job()))
                .map(Run::jvm)
                .reduce((earlier, later) -> later);
    }
}
