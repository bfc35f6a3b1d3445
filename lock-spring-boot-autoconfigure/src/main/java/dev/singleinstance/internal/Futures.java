package dev.singleinstance.internal;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Joins store steps that run side by side. */
public final class Futures {

    private Futures() {}

    /** Cancelling the result cancels the parts, which a plain {@code allOf} would leave running. */
    public static <T, R> CompletableFuture<R> all(List<CompletableFuture<T>> parts, Function<List<T>, R> combine) {
        CompletableFuture<R> all = CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> combine.apply(
                        parts.stream().map(CompletableFuture::join).toList()));
        var unused = all.whenComplete((value, failure) -> parts.forEach(part -> part.cancel(false)));
        return all;
    }
}
