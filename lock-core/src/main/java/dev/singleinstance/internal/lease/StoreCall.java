package dev.singleinstance.internal.lease;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.RefusedException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One or more operations of the store under one deadline. It turns their failure into a {@link LockStoreException}. */
final class StoreCall {
    /**
     * What all calls of one store share.
     *
     * @param blocks whether each call waits on its caller's thread, and returns a completed future
     */
    record Terms(Timekeeper time, Duration timeout, OutageLog outages, DeadlineTimer deadlines, boolean blocks) {

        Terms blocking() {
            return new Terms(time, timeout, outages, deadlines, true);
        }

        /** The usual call: one operation, repeated once if it fails early. */
        <T> CompletableFuture<T> call(String verb, String name, Supplier<CompletableFuture<T>> operation) {
            return new StoreCall(this, verb, name).withOneRepeat(call -> call.send(operation.get()));
        }

        /** An operation that no lock or run depends on. It is not repeated, and neither begins an outage nor ends one. */
        <T> CompletableFuture<T> inessential(Supplier<CompletableFuture<T>> operation) {
            return within(timeout, Futures.catching(operation)).exceptionally(failure -> {
                Throwable root = OutageLog.root(failure);
                throw new LockStoreException(
                        root instanceof CancellationException
                                ? "no answer within " + timeout.toMillis() + " ms"
                                : Objects.requireNonNullElse(root.getMessage(), root.toString()),
                        failure);
            });
        }

        /** Cancels the operation if it takes longer. */
        <T> CompletableFuture<T> within(Duration limit, CompletableFuture<T> operation) {
            return deadlines.cancelAt(time.nanoTime() + limit.toNanos(), operation);
        }
    }

    private final Terms terms;
    private final String verb;
    private final String name;
    private final Duration limit;
    private final long deadline;
    private final int recoveries;
    private volatile @Nullable Throwable firstFailure;

    StoreCall(Terms terms, String verb, String name) {
        this(terms, verb, name, terms.timeout());
    }

    StoreCall(Terms terms, String verb, String name, Duration limit) {
        this.terms = terms;
        this.verb = verb;
        this.name = name;
        this.limit = limit;
        this.deadline = terms.time().nanoTime() + limit.toNanos();
        this.recoveries = terms.outages().recoveries();
    }

    /** Null unless this is the repeat. */
    @Nullable
    Throwable firstFailure() {
        return firstFailure;
    }

    <T> CompletableFuture<T> send(CompletableFuture<T> operation) {
        return terms.blocks()
                ? terms.deadlines().awaitUntil(deadline, operation)
                : terms.deadlines().cancelAt(deadline, operation);
    }

    <T> CompletableFuture<T> withoutRepeat(Function<StoreCall, CompletableFuture<T>> attempt) {
        return Futures.catching(() -> attempt.apply(this)).handle(this::report);
    }

    /** A failure that leaves time is tried once more: a connection that has just broken should cost nothing. */
    <T> CompletableFuture<T> withOneRepeat(Function<StoreCall, CompletableFuture<T>> attempt) {
        return Futures.catching(() -> attempt.apply(this))
                .exceptionallyCompose(failure -> {
                    firstFailure = OutageLog.root(failure);
                    return isOver() || firstFailure instanceof LockBusyException
                            ? failedFuture(failure)
                            : attempt.apply(this);
                })
                .handle(this::report);
    }

    private boolean isOver() {
        return terms.time().nanoTime() - deadline >= 0;
    }

    private <T> T report(T value, @Nullable Throwable failure) {
        if (failure == null) {
            terms.outages().answered(verb, name, value);
            return value;
        }
        Throwable cause = Futures.cause(failure);
        if (cause instanceof LockBusyException queueFull) {
            throw queueFull;
        }
        if (cause instanceof CancellationException && isOver()) {
            cause = new TimeoutException("no answer within " + limit.toMillis() + " ms");
        }
        // If the store refused the first attempt, report its error, and not the time-out or broken connection of
        // the repeat.
        throw terms.outages()
                .failed(
                        verb,
                        name,
                        firstFailure instanceof RefusedException refused && !(cause instanceof RefusedException)
                                ? refused
                                : cause,
                        recoveries);
    }
}
