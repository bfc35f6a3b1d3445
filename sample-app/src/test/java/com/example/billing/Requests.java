package com.example.billing;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Runs calls on a thread each, as a web server would. */
final class Requests {

    interface Numbered<T> {
        T call(int number) throws Exception;
    }

    private Requests() {}

    static <T> Future<T> start(Callable<T> request) {
        FutureTask<T> task = new FutureTask<>(request);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    static <T> List<Future<T>> startTogether(int count, Numbered<T> request) {
        CyclicBarrier ready = new CyclicBarrier(count);
        List<Future<T>> started = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int number = i;
            started.add(start(() -> {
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
