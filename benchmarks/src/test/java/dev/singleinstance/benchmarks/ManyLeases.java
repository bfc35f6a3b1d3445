package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Threads;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A hundred thousand leases of three seconds, held for two ttls after the last is taken. */
final class ManyLeases {

    private static final int LEASES = 100_000;
    private static final int THREADS = 50;
    private static final Duration TTL = Duration.ofSeconds(3);

    private ManyLeases() {}

    static void run(RedisServer server) throws Exception {
        for (Library library : List.of(Library.OURS, Library.REDISSON, Library.SPRING_INTEGRATION)) {
            Library.Client client = library.connect(server.port(), TTL);
            Throughput.perSecond(
                    THREADS,
                    10_000,
                    thread -> client.locker().lock("warm-up" + thread).run());
            Queue<Runnable> held = new ConcurrentLinkedQueue<>();
            long heapBefore = usedHeap();
            int threadsBefore = Thread.activeCount();
            long deadline = System.nanoTime() + Duration.ofSeconds(20).toNanos();
            Threads.inParallel(THREADS, thread -> {
                for (int i = 0; i < LEASES / THREADS && System.nanoTime() < deadline; i++) {
                    held.add(client.locker().lock(thread + ":" + i));
                }
            });
            Thread.sleep(TTL.multipliedBy(2).toMillis());
            long kept = server.commands().dbsize();
            int moreThreads = Thread.activeCount() - threadsBefore;
            System.out.printf(
                    "%-18s %,d taken within 20 s, %,d lapsed, %,d bytes of heap each, %d more threads%n",
                    library, held.size(), held.size() - kept, (usedHeap() - heapBefore) / held.size(), moreThreads);
            client.shutdown().run();
            server.commands().flushall();
        }
    }

    private static long usedHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
