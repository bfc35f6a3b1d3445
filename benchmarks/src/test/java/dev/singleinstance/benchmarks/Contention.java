package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.RedisServer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Sixteen threads in four clients, on one lock. */
final class Contention {

    private static final List<Library> CAN_WAIT =
            List.of(Library.FLOOR, Library.OURS, Library.REDISSON, Library.REDISSON_FAIR, Library.SPRING_INTEGRATION);

    private final List<Library.Client> clients;
    private final Samples waits = new Samples();
    private final Samples passedBy = new Samples();

    private Contention(Library library, int port) {
        clients = Stream.generate(() -> library == Library.FLOOR
                        ? BareQueue.connect(port)
                        : library.connect(port, Duration.ofSeconds(30)))
                .limit(4)
                .toList();
    }

    static void run(RedisServer server) throws Exception {
        Map<Library, Contention> entrants = new EnumMap<>(Library.class);
        CAN_WAIT.forEach(library -> entrants.put(library, new Contention(library, server.port())));
        var rates = Samples.interleaved(
                CAN_WAIT, 30, (library, warmingUp) -> entrants.get(library).round(warmingUp));
        entrants.forEach((library, entrant) -> {
            System.out.printf(
                    "%-18s %s grants/s, ours over it %s, p99 wait %.1f ms, p99 of other grants during a wait %.0f%n",
                    library,
                    rates.get(library).spread(0),
                    rates.get(Library.OURS).over(rates.get(library)).spread(2),
                    entrant.waits.percentile(0.99),
                    entrant.passedBy.percentile(0.99));
            entrant.clients.forEach(client -> client.shutdown().run());
        });
    }

    private double round(boolean warmingUp) throws Exception {
        AtomicLong grants = new AtomicLong();
        return Throughput.perSecond(16, warmingUp ? 12_000 : 500, thread -> {
            long grantsBefore = grants.get();
            long start = System.nanoTime();
            Runnable release = clients.get(thread % clients.size()).locker().lock("one");
            long waited = System.nanoTime() - start;
            long others = grants.getAndIncrement() - grantsBefore;
            release.run();
            if (!warmingUp) {
                waits.add(waited / 1e6);
                passedBy.add((double) others);
            }
        });
    }
}
