package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Acquire and release, on names that nobody else wants. */
final class Throughput {

    private Throughput() {}

    static void run(RedisServer server) throws Exception {
        Map<Library, Library.Client> clients = new EnumMap<>(Library.class);
        Stream.of(Library.values())
                .forEach(library -> clients.put(library, library.connect(server.port(), Duration.ofSeconds(30))));
        AtomicInteger round = new AtomicInteger();
        for (int threads : List.of(16, 1)) {
            var results = Samples.interleaved(List.of(Library.values()), 5, (library, warmingUp) -> {
                round.incrementAndGet();
                return perSecond(
                        threads,
                        warmingUp && threads > 1 ? 2500 : 400,
                        thread -> clients.get(library)
                                .locker()
                                .lock(round.get() + "-" + thread)
                                .run());
            });
            double floor = results.get(Library.FLOOR).median();
            results.forEach((library, rate) -> System.out.printf(
                    "%2d threads  %-18s %s /s, %.2f of the floor%n",
                    threads, library, rate.spread(0), rate.median() / floor));
        }
        clients.values().forEach(client -> client.shutdown().run());
    }

    static double perSecond(int threads, long millis, Threads.Work operation) throws Exception {
        AtomicLong done = new AtomicLong();
        long start = System.nanoTime();
        Threads.inParallel(threads, thread -> {
            while (System.nanoTime() - start < millis * 1_000_000) {
                try {
                    operation.run(thread);
                    done.incrementAndGet();
                } catch (org.springframework.dao.DataAccessException e) {
                    System.out.println("A peer's call failed, which spoils one round: " + e.getMessage());
                    return;
                }
            }
        });
        return done.get() * 1e9 / (System.nanoTime() - start);
    }
}
