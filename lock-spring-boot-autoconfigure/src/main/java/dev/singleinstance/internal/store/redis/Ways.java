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
 * The ways to do one step, best first. A server is probed by running them, never by its version, and again whenever it
 * refuses the way in use, as a failover to another release can bring about.
 */
final class Ways<A> {

    record Way<A>(String name, BiFunction<Exchange, A, CompletableFuture<Reply>> command) {}

    private static final Log log = LogFactory.getLog(Ways.class);

    private final Timekeeper time;
    private final String purpose;
    private final List<Way<A>> ways;
    private final Set<Integer> announced = ConcurrentHashMap.newKeySet();
    private volatile int inUse;

    Ways(Timekeeper time, String purpose, List<Way<A>> ways) {
        this.time = time;
        this.purpose = purpose;
        this.ways = ways;
    }

    CompletableFuture<Reply> run(Exchange exchange, A argument) {
        return attempt(exchange, argument, inUse, List.of());
    }

    private CompletableFuture<Reply> attempt(Exchange exchange, A argument, int index, List<String> refusals) {
        return ways.get(index)
                .command()
                .apply(exchange, argument)
                .thenApply(reply -> {
                    if (!refusals.isEmpty()) {
                        adopt(index);
                    }
                    return reply;
                })
                .exceptionallyCompose(failure -> {
                    String error = Errors.of(failure);
                    if (!Errors.isUnavailable(error)) {
                        return failedFuture(failure);
                    }
                    List<String> all = new ArrayList<>(refusals);
                    all.add(ways.get(index).name() + ": " + error);
                    return all.size() < ways.size()
                            ? attempt(exchange, argument, (index + 1) % ways.size(), all)
                            : failedFuture(new RefusedException("Redis allows no way of " + purpose + ": " + all));
                });
    }

    private void adopt(int index) {
        inUse = index;
        if (index > 0 && announced.add(index)) {
            time.log(() -> log.info("Redis lacks or denies " + ways.get(0).name() + "; using "
                    + ways.get(index).name() + " for " + purpose + ", with the same guarantees"));
        }
    }
}
