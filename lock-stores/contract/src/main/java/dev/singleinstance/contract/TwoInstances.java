package dev.singleinstance.contract;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.QueueResult;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowingConsumer;

/** What the clauses of the contract work with. */
interface TwoInstances {

    Instance first();

    Instance second();

    default String freshName() {
        return "lock-" + UUID.randomUUID();
    }

    /** A claim that no watchdog renews, as a dead process leaves it. */
    default Claim claim(String name, long ttlMillis) {
        return claim(LockRequest.exclusive(name), ttlMillis);
    }

    default Claim claim(LockRequest request, long ttlMillis) {
        return new Claim(request, Duration.ofMillis(ttlMillis), "test");
    }

    default boolean isFree(LockRequest request) {
        Optional<Lease> lease = second().locks().tryAcquire(request);
        lease.ifPresent(Lease::close);
        return lease.isPresent();
    }

    /** Asks once, and keeps the place for longer than any test takes. */
    default QueueResult queue(Instance instance, Claim claim) {
        return instance.store().queue(claim, Duration.ofMinutes(1), () -> {}).join();
    }

    default <T> Future<T> inBackground(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    /** Each thread gets its number. */
    default void inParallel(int threads, ThrowingConsumer<Integer> work) throws Exception {
        List<Future<Boolean>> all = IntStream.range(0, threads)
                .mapToObj(thread -> inBackground(() -> {
                    work.accept(thread);
                    return true;
                }))
                .toList();
        for (Future<Boolean> one : all) {
            one.get(2, TimeUnit.MINUTES);
        }
    }
}
