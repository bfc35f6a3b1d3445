package com.example.billing;

import dev.singleinstance.testing.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Runs calls on a thread each, as a web server would. */
final class Requests {

    interface Numbered<T> {
        T call(int number) throws Exception;
    }

    private Requests() {}

    static <T> List<Future<T>> startTogether(int count, Numbered<T> request) {
        CyclicBarrier ready = new CyclicBarrier(count);
        List<Future<T>> started = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int number = i;
            started.add(Threads.start(() -> {
                ready.await();
                return request.call(number);
            }));
        }
        return started;
    }

    static <T> List<T> results(List<Future<T>> requests) throws Exception {
        List<T> results = new ArrayList<>();
        for (Future<T> request : requests) {
            results.add(request.get(20, TimeUnit.SECONDS));
        }
        return results;
    }
}
