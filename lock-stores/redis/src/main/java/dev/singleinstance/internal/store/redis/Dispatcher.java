package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Predicate;

/** Starts each operation on its key's node, and on the connection that suits {@code lock.redis.min-replicas}. */
record Dispatcher(Transport transport, int minReplicas) {

    <T> CompletableFuture<T> plain(String key, Function<Exchange, CompletableFuture<T>> operation) {
        return transport.run(key, ConnectionRole.COMMANDS, operation);
    }

    /** An operation whose success counts only once the replicas have it. */
    <T> CompletableFuture<T> confirmed(
            String key, Predicate<T> isSuccess, Function<Exchange, CompletableFuture<T>> operation) {
        return run(key, operation, isSuccess, redis -> redis.confirm(minReplicas));
    }

    /** A conditional write that is taken back unless the replicas have it. */
    CompletableFuture<Boolean> confirmedOrUndone(
            String key,
            Function<Exchange, CompletableFuture<Boolean>> write,
            Function<Exchange, CompletableFuture<?>> undo) {
        return run(key, write, written -> written, redis -> confirmOrUndo(redis, undo));
    }

    private <T> CompletableFuture<T> run(
            String key,
            Function<Exchange, CompletableFuture<T>> operation,
            Predicate<T> isSuccess,
            Function<Exchange, CompletableFuture<?>> confirm) {
        if (minReplicas == 0) {
            return plain(key, operation);
        }
        return transport.run(
                key,
                ConnectionRole.CONFIRMED_COMMANDS,
                redis -> operation
                        .apply(redis)
                        .thenCompose(result -> isSuccess.test(result)
                                ? confirm.apply(redis).thenApply(confirmed -> result)
                                : completedFuture(result)));
    }

    /**
     * Undoes the write if Redis says that the replicas lack it, or if the caller gives up. After a broken connection it
     * does not: the caller may repeat the write, and a late undo could take that repeat back.
     */
    private CompletableFuture<Boolean> confirmOrUndo(Exchange redis, Function<Exchange, CompletableFuture<?>> undo) {
        redis.ifAbandoned(undo);
        return redis.confirm(minReplicas)
                .thenApply(confirmed -> true)
                .exceptionallyCompose(failure -> ErrorReply.of(failure).isEmpty()
                        ? failedFuture(failure)
                        : undo.apply(redis).handle((undone, ignored) -> {
                            throw new CompletionException(failure);
                        }));
    }
}
