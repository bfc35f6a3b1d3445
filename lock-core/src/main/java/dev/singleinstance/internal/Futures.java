package dev.singleinstance.internal;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.LockException;
import dev.singleinstance.LockStoreException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What {@link CompletableFuture} lacks. */
public final class Futures {

    private Futures() {}

    /**
     * A chain of calls, each with that time-out, has ended long before this. If not, it never will: an {@code Error} has cut
     * it, since a stage that runs out of memory cannot even fail.
     */
    public static Duration overdueAfter(Duration timeout) {
        return timeout.multipliedBy(10);
    }

    /** Cancelling the result cancels the parts, which a plain {@code allOf} would leave running. */
    public static <T, R> CompletableFuture<R> all(List<CompletableFuture<T>> parts, Function<List<T>, R> combine) {
        CompletableFuture<R> all = CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> combine.apply(
                        parts.stream().map(CompletableFuture::join).toList()));
        var unused = all.whenComplete((value, failure) -> parts.forEach(part -> part.cancel(false)));
        return all;
    }

    /** Leaves out the parts that fail, unless the store is failing. */
    public static <T> CompletableFuture<List<T>> allReadable(List<CompletableFuture<T>> parts) {
        return all(
                parts.stream()
                        .map(part -> part.thenApply(Optional::of)
                                .exceptionallyCompose(failure ->
                                        isOutage(failure) ? failedFuture(failure) : completedFuture(Optional.empty())))
                        .toList(),
                all -> all.stream().flatMap(Optional::stream).toList());
    }

    /** Waits through interrupts, since an interrupted job must still write its outcome and release, and throws the failure itself. */
    public static <T> T await(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof LockException failure) {
                // It was made on another thread, whose stack says nothing about the caller.
                failure.fillInStackTrace();
            }
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    /** The failure without the wrapper that a dependent stage puts around it. */
    public static Throwable cause(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    public static boolean isOutage(@Nullable Throwable failure) {
        return failure != null && cause(failure) instanceof LockStoreException;
    }

    /** Turns what the supplier throws into a failed future. */
    public static <T> CompletableFuture<T> catching(Supplier<CompletableFuture<T>> supplier) {
        try {
            return supplier.get();
        } catch (RuntimeException | Error e) {
            return failedFuture(e);
        }
    }

    /** Starts the last step when the future has completed, however it did, and then completes as that future did. */
    public static <T> CompletableFuture<T> andFinally(
            CompletableFuture<T> future, Supplier<CompletableFuture<?>> last) {
        return afterEither(future, (value, failure) -> last.get().thenCompose(done -> future));
    }

    /** Like {@code handle}, for a next step that is asynchronous itself. */
    public static <T, R> CompletableFuture<R> afterEither(
            CompletableFuture<T> future, BiFunction<T, @Nullable Throwable, CompletableFuture<R>> next) {
        return future.<Supplier<CompletableFuture<R>>>handle(
                        (value, failure) -> () -> next.apply(value, failure == null ? null : cause(failure)))
                .thenCompose(Supplier::get);
    }

    /** Completes on the watchdog's thread, and never once that has stopped. */
    public static CompletableFuture<?> after(Duration delay, Timekeeper time) {
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        time.schedule(delay, () -> over.complete(true));
        return over;
    }
}
