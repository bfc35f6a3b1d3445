package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The commands of one store step. Once the caller has given up on the step, it sends no more. */
final class Exchange {

    private final Supplier<CompletableFuture<Link>> route;
    private boolean abandoned;
    private @Nullable Link used;
    private long repliesBefore;

    private Exchange(Supplier<CompletableFuture<Link>> route) {
        this.route = route;
    }

    static <T> CompletableFuture<T> run(
            Supplier<CompletableFuture<Link>> route, Function<Exchange, CompletableFuture<T>> step) {
        Exchange exchange = new Exchange(route);
        CompletableFuture<T> result = step.apply(exchange).copy();
        var unused = result.whenComplete((value, failure) -> {
            if (result.isCancelled()) {
                exchange.abandon();
            }
        });
        return result;
    }

    CompletableFuture<Reply> send(String... words) {
        return send(List.of(words));
    }

    CompletableFuture<Reply> send(List<String> words) {
        return route.get().thenCompose(link -> sendOn(link, words));
    }

    private synchronized CompletableFuture<Reply> sendOn(Link link, List<String> words) {
        if (abandoned) {
            return failedFuture(new CancellationException());
        }
        used = link;
        repliesBefore = link.replies();
        return link.send(words);
    }

    private synchronized void abandon() {
        abandoned = true;
        if (used != null && used.replies() == repliesBefore) {
            used.retire();
        }
    }
}
