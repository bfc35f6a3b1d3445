package dev.singleinstance.testing;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Runs a test's code on several threads, and fails the test if it fails on any. */
public final class Threads {

    public interface Work {
        void run(int thread) throws Exception;
    }

    private Threads() {}

    public static void inParallel(int threads, Work work) throws Exception {
        List<Future<Boolean>> results = IntStream.range(0, threads)
                .mapToObj(thread -> start(() -> {
                    work.run(thread);
                    return true;
                }))
                .toList();
        for (Future<Boolean> result : results) {
            result.get(2, TimeUnit.MINUTES);
        }
    }

    public static <T> Future<T> start(Callable<T> work) {
        var task = new java.util.concurrent.FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }
}
