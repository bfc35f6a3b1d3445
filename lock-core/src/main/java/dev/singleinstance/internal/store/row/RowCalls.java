package dev.singleinstance.internal.store.row;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Batcher;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.SilenceDetector;
import dev.singleinstance.internal.store.TokenFormat;
import dev.singleinstance.spi.RowStore;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Makes the blocking calls of a {@link RowStore} on a few threads. Locks, records and histories have a queue each, so
 * that no flood or slow table keeps a renewal waiting.
 */
final class RowCalls {

    final RowStore rows;
    final Executor locks;
    final Executor records;
    final Executor histories;
    final SilenceDetector silence = new SilenceDetector();

    private final Duration timeout;
    private final Timekeeper time;
    private final Semaphore notInCall = new Semaphore(Integer.MAX_VALUE);
    private final AtomicReference<CompletableFuture<Boolean>> preparation =
            new AtomicReference<>(failedFuture(new CancellationException()));
    private volatile boolean closed;

    /** @param inMemory whether calls take no time, and so need no other thread */
    RowCalls(RowStore rows, boolean inMemory, Duration timeout, Timekeeper time) {
        IntFunction<Executor> queue = width ->
                inMemory ? Runnable::run : new TaskQueue(time::offload, width, Integer.MAX_VALUE, "calls of the store");
        this.rows = rows;
        this.timeout = timeout;
        this.time = time;
        this.locks = queue.apply(rows.parallelism());
        this.records = queue.apply(rows.parallelism());
        this.histories = queue.apply((rows.parallelism() + 1) / 2);
    }

    /** @param abandoned whether nobody waits for the answer any more, in which case the call is not made */
    <T> CompletableFuture<T> call(Executor queue, BooleanSupplier abandoned, Supplier<T> call) {
        return CompletableFuture.supplyAsync(
                () -> {
                    if (abandoned.getAsBoolean()) {
                        throw new CancellationException();
                    }
                    return now(call);
                },
                queue);
    }

    /** Calls that are waiting together go as one, of at most {@code capacity}. */
    <A, R> Batcher<A, R> batched(Executor queue, int capacity, Function<List<A>, List<R>> call) {
        return new Batcher<>(capacity, timeout, time, batch -> call(queue, () -> false, () -> call.apply(batch)));
    }

    /** Gives the calls that are under way a moment to end. */
    void disconnect(boolean forGood) {
        closed |= forGood;
        try {
            if (notInCall.tryAcquire(Integer.MAX_VALUE, timeout.toNanos(), TimeUnit.NANOSECONDS)) {
                notInCall.release(Integer.MAX_VALUE);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        rows.disconnect();
    }

    private <T> T now(Supplier<T> call) {
        notInCall.acquireUninterruptibly();
        try {
            if (closed) {
                throw new IllegalStateException("the store is closed");
            }
            prepare();
            T answer = call.get();
            silence.replied();
            return answer;
        } catch (RuntimeException e) {
            // A driver's message may quote the row.
            throw Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
                    .limit(20)
                    .map(cause -> String.valueOf(cause.getMessage()))
                    .filter(message -> message.contains(Claim.TOKEN_PREFIX))
                    .findFirst()
                    .<RuntimeException>map(message -> new IllegalStateException(TokenFormat.withoutTokens(message)))
                    .orElse(e);
        } finally {
            notInCall.release();
        }
    }

    /** Calls that come during an attempt share its outcome, and do not each wait for one of their own. */
    @SuppressWarnings("ReferenceEquality")
    private void prepare() {
        CompletableFuture<Boolean> own = new CompletableFuture<>();
        CompletableFuture<Boolean> current =
                preparation.updateAndGet(last -> last.isCompletedExceptionally() ? own : last);
        if (current == own) {
            own.completeAsync(
                    () -> {
                        rows.prepare(timeout);
                        return true;
                    },
                    Runnable::run);
        }
        Futures.await(current);
    }
}
