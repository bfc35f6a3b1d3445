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
            List.of(Library.OURS, Library.REDISSON, Library.REDISSON_FAIR, Library.SPRING_INTEGRATION);

    private Contention() {}

    static void run(RedisServer server) throws Exception {
        Map<Library, List<Library.Client>> clients = new EnumMap<>(Library.class);
        Map<Library, Samples> waits = new EnumMap<>(Library.class);
        Map<Library, Samples> passedBy = new EnumMap<>(Library.class);
        for (Library library : CAN_WAIT) {
            clients.put(
                    library,
                    Stream.generate(() -> library.connect(server.port(), Duration.ofSeconds(30)))
                            .limit(4)
                            .toList());
            waits.put(library, new Samples());
            passedBy.put(library, new Samples());
        }
        var results = Samples.interleaved(CAN_WAIT, 5, (library, warmingUp) -> {
            AtomicLong grants = new AtomicLong();
            return Throughput.perSecond(16, warmingUp ? 3000 : 700, thread -> {
                long grantsBefore = grants.get();
                long start = System.nanoTime();
                Runnable release = clients.get(library).get(thread % 4).locker().lock("one");
                long waited = System.nanoTime() - start;
                long others = grants.getAndIncrement() - grantsBefore;
                release.run();
                if (!warmingUp) {
                    waits.get(library).add(waited / 1e6);
                    passedBy.get(library).add((double) others);
                }
            });
        });
        results.forEach((library, rate) -> System.out.printf(
                "%-18s %s grants/s, p99 wait %.1f ms, p99 of other grants during a wait %.0f%n",
                library,
                rate.spread(0),
                waits.get(library).percentile(0.99),
                passedBy.get(library).percentile(0.99)));
        server.commands().configResetstat();
        double rate = Throughput.perSecond(
                16,
                1000,
                thread -> clients.get(Library.OURS)
                        .get(thread % 4)
                        .locker()
                        .lock("one")
                        .run());
        System.out.printf(
                "One more second of ours: %,.0f grants, %s%n",
                rate,
                server.commands()
                        .info("commandstats")
                        .lines()
                        .filter(line -> line.startsWith("cmdstat_evalsha"))
                        .findAny()
                        .orElseThrow());
        clients.values()
                .forEach(four -> four.forEach(client -> client.shutdown().run()));
    }
}
