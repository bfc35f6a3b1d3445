package dev.singleinstance.internal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends calls in batches, one batch at a time. The next leaves as soon as the last has answered or is overdue, so batches grow with the
 * load, and a lone call waits for nothing.
 */
public final class Batcher<A, R> {

    private record Call<A, R>(A argument, BooleanSupplier abandoned, CompletableFuture<R> answer) {}

    private record Sent(long at, CompletableFuture<Boolean> answered) {}

    private final Queue<Call<A, R>> waiting = new ConcurrentLinkedQueue<>();
    private final TaskQueue oneAtATime = new TaskQueue(Runnable::run, Integer.MAX_VALUE, "batches");
    private final int capacity;
    private final long overdueNanos;
    private final Timekeeper time;
    private final Function<List<A>, CompletableFuture<List<R>>> send;
    private volatile @Nullable Sent last;

    /** @param send must not block, and answers in the order of its arguments */
    public Batcher(
            int capacity, Duration timeout, Timekeeper time, Function<List<A>, CompletableFuture<List<R>>> send) {
        this.capacity = capacity;
        this.overdueNanos = Futures.overdueAfter(timeout).toNanos();
        this.time = time;
        this.send = send;
    }

    /** A call that is abandoned or cancelled before its batch leaves is not sent. */
    public CompletableFuture<R> add(A argument, BooleanSupplier abandoned) {
        Call<A, R> call = new Call<>(argument, abandoned, new CompletableFuture<>());
        waiting.add(call);
        Sent before = last;
        if (before != null && time.nanoTime() - before.at() > overdueNanos) {
            before.answered().complete(true);
        }
        oneAtATime.submit(this::sendNext);
        return call.answer;
    }

    private CompletableFuture<?> sendNext() {
        List<Call<A, R>> batch = new ArrayList<>();
        while (batch.size() < capacity && !waiting.isEmpty()) {
            Call<A, R> call = waiting.remove();
            if (call.answer.isDone() || call.abandoned.getAsBoolean()) {
                call.answer.cancel(false);
            } else {
                batch.add(call);
            }
        }
        if (batch.isEmpty()) {
            return completedFuture(true);
        }

        CompletableFuture<Boolean> answered = new CompletableFuture<>();
        last = new Sent(time.nanoTime(), answered);
        var unused = Futures.catching(
                        () -> send.apply(batch.stream().map(Call::argument).toList()))
                .whenComplete((answers, failure) -> {
                    try {
                        for (int i = 0; i < batch.size(); i++) {
                            if (failure == null) {
                                batch.get(i).answer.complete(answers.get(i));
                            } else {
                                batch.get(i).answer.completeExceptionally(Futures.cause(failure));
                            }
                        }
                    } finally {
                        answered.complete(true);
                    }
                });
        return answered;
    }
}
