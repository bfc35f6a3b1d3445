package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A thousand jobs on one tick, on three instances with eight scheduler threads each. */
final class ManyJobs {

    private static final int JOBS = 1000;
    private static final int POOL = 8;

    private ManyJobs() {}

    static void run(RedisServer server) throws Exception {
        Map<String, List<Guard>> fleets = new LinkedHashMap<>();
        fleets.put(
                "ours",
                Stream.generate(() -> Guard.ours(server.port())).limit(3).toList());
        fleets.put(
                "ShedLock",
                Stream.generate(() -> Guard.shedLock(server.port(), Duration.ofSeconds(20)))
                        .limit(3)
                        .toList());
        Map<String, AtomicInteger> wrong = Map.of("ours", new AtomicInteger(), "ShedLock", new AtomicInteger());
        Samples.Measurement<String> oneTick = (name, warmingUp) -> {
            // ShedLock's minimum hold would otherwise have to be sat out between the rounds.
            String[] held = server.commands().keys("job-lock:*").toArray(String[]::new);
            if (held.length > 0) {
                server.commands().del(held);
            }
            Map<Integer, Integer> runs = new ConcurrentHashMap<>();
            double lateness = tick(fleets.get(name), JOBS, runs).percentile(0.99);
            wrong.get(name).addAndGet(JOBS - Collections.frequency(runs.values(), 1));
            return lateness;
        };
        // Twice: the first time warms up, and fills each record with its ten runs.
        Samples.interleaved(List.copyOf(fleets.keySet()), 20, oneTick);
        var results = Samples.interleaved(List.copyOf(fleets.keySet()), 20, oneTick);
        results.forEach((name, late) -> System.out.printf(
                "%-9s p99 lateness %s ms; jobs that did not run once: %s%n", name, late.spread(0), wrong.get(name)));
        fleets.values().forEach(fleet -> fleet.forEach(Guard::close));
    }

    /** Each run's lateness in milliseconds. */
    static Samples tick(List<Guard> fleet, int jobs, Map<Integer, Integer> runs) throws Exception {
        Samples lateness = new Samples();
        Instant tick = Instant.now();
        long start = System.nanoTime();
        Threads.inParallel(fleet.size() * POOL, thread -> {
            for (int i = thread % POOL; i < jobs; i += POOL) {
                int job = i;
                fleet.get(thread / POOL).fire("job-" + job, tick, () -> {
                    lateness.add((System.nanoTime() - start) / 1e6);
                    runs.merge(job, 1, Integer::sum);
                });
            }
        });
        return lateness;
    }
}
