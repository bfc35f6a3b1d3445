package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.springframework.dao.DataAccessException;

/** Acquire and release, on names that nobody else wants. */
final class Throughput {

    private Throughput() {}

    static void run(RedisServer server) throws Exception {
        Map<Library, Library.Client> clients = new EnumMap<>(Library.class);
        Stream.of(Library.values())
                .forEach(library -> clients.put(library, library.connect(server.port(), Duration.ofSeconds(30))));
        AtomicInteger round = new AtomicInteger();
        for (int threads : List.of(16, 1)) {
            var results = Samples.interleaved(List.of(Library.values()), 60, (library, warmingUp) -> {
                round.incrementAndGet();
                return perSecond(
                        threads,
                        warmingUp && threads > 1 ? 8000 : 200,
                        thread -> clients.get(library)
                                .locker()
                                .lock(round.get() + "-" + thread)
                                .run());
            });
            results.forEach((library, rate) -> System.out.printf(
                    "%2d threads  %-18s %s /s, of the floor %s, ours over it %s%n",
                    threads,
                    library,
                    rate.spread(0),
                    rate.over(results.get(Library.FLOOR)).spread(2),
                    results.get(Library.OURS).over(rate).spread(2)));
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
                } catch (DataAccessException | ConcurrentModificationException e) {
                    // The latter is how Spring Integration says that its lock was gone at the release.
                    System.out.println("A peer's call failed, which spoils one round: " + e.getMessage());
                    return;
                }
            }
        });
        return done.get() * 1e9 / (System.nanoTime() - start);
    }
}
