package dev.singleinstance.benchmarks;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.singleinstance.LockManager;
import dev.singleinstance.testing.MongoServers;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Threads;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import net.javacrumbs.shedlock.provider.mongo.MongoLockProvider;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.dao.DataAccessException;

/** Acquire and release, on names that nobody else wants. */
final class Throughput {

    private Throughput() {}

    static void run(RedisServer server) throws Exception {
        compare(List.of(Library.values()), library -> library.connect(server.port(), Library.TTL), 60);
    }

    static void run(String jdbcUrl) throws Exception {
        compare(List.of(SqlLibrary.values()), library -> library.connect(jdbcUrl, 16), Benchmarks.scaled(30));
    }

    /** There is no floor here, so ShedLock stands in its place. Both wait for the journal. */
    static void onMongo() throws Exception {
        try (MongoServers server = new MongoServers(1);
                MongoClient client = MongoClients.create(server.uri("peer") + "&w=majority&journal=true")) {
            compare(
                    List.of("ShedLock", "ours"),
                    name -> {
                        if (name.equals("ShedLock")) {
                            return new Library.Client(
                                    Library.locker(new MongoLockProvider(client.getDatabase("peer")), Library.TTL),
                                    () -> {});
                        }
                        ConfigurableApplicationContext app = Store.mongo(client).start(Object.class, Object::new);
                        return new Library.Client(Library.locker(app.getBean(LockManager.class)), app::close);
                    },
                    Benchmarks.scaled(30));
        }
    }

    /** The floor is the first of the libraries, and ours the second. */
    private static <L> void compare(List<L> libraries, Function<L, Library.Client> connect, int rounds)
            throws Exception {
        Map<L, Library.Client> clients = new HashMap<>();
        libraries.forEach(library -> clients.put(library, connect.apply(library)));
        AtomicInteger round = new AtomicInteger();
        for (int threads : List.of(16, 1)) {
            var results = Samples.interleaved(libraries, rounds, (library, warmingUp) -> {
                round.incrementAndGet();
                return perSecond(
                        threads,
                        warmingUp && threads > 1 ? Benchmarks.scaled(8000) : 200,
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
                    rate.over(results.get(libraries.get(0))).spread(2),
                    results.get(libraries.get(1)).over(rate).spread(2)));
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
