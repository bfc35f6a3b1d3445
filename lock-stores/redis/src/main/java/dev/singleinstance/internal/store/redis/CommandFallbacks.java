package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.RefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The commands that can do one operation, best first. A server is probed by running them, never by its version, and again whenever it
 * refuses the one in use, as a failover to another release can bring about.
 */
final class CommandFallbacks<A> {

    record Variant<A>(String name, BiFunction<Exchange, A, CompletableFuture<Reply>> command) {}

    private static final Log log = LogFactory.getLog(CommandFallbacks.class);

    private final Timekeeper time;
    private final String purpose;
    private final List<Variant<A>> variants;
    private final Set<Integer> announced = ConcurrentHashMap.newKeySet();
    private volatile int inUse;

    CommandFallbacks(Timekeeper time, String purpose, List<Variant<A>> variants) {
        this.time = time;
        this.purpose = purpose;
        this.variants = variants;
    }

    CompletableFuture<Reply> run(Exchange exchange, A argument) {
        return attempt(exchange, argument, inUse, List.of());
    }

    private CompletableFuture<Reply> attempt(Exchange exchange, A argument, int index, List<String> refusals) {
        return variants.get(index)
                .command()
                .apply(exchange, argument)
                .thenApply(reply -> {
                    if (!refusals.isEmpty()) {
                        adopt(index);
                    }
                    return reply;
                })
                .exceptionallyCompose(failure -> {
                    String error = ErrorReply.of(failure);
                    if (!ErrorReply.isUnavailable(error)) {
                        return failedFuture(failure);
                    }
                    List<String> all = new ArrayList<>(refusals);
                    all.add(variants.get(index).name() + ": " + error);
                    return all.size() < variants.size()
                            ? attempt(exchange, argument, (index + 1) % variants.size(), all)
                            : failedFuture(new RefusedException("Redis allows no way of " + purpose + ": " + all));
                });
    }

    private void adopt(int index) {
        inUse = index;
        if (index > 0 && announced.add(index)) {
            time.log(() -> log.info("Redis lacks or denies " + variants.get(0).name() + "; using "
                    + variants.get(index).name() + " for " + purpose + ", with the same guarantees"));
        }
    }
}
