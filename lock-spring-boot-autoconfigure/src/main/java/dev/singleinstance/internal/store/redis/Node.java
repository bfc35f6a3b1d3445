package dev.singleinstance.internal.store.redis;

import io.lettuce.core.RedisURI;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One server, or the primary that Sentinel names. It connects on demand, one attempt at a time. */
final class Node {

    private final Connector connector;
    private final RedisURI address;
    private @Nullable CompletableFuture<Link> current;

    Node(Connector connector, RedisURI address) {
        this.connector = connector;
        this.address = address;
    }

    synchronized CompletableFuture<Link> link() {
        if (current == null || isSpent(current)) {
            current = connector.connect(address);
        }
        return current;
    }

    private static boolean isSpent(CompletableFuture<Link> attempt) {
        if (!attempt.isDone()) {
            return false;
        }
        if (attempt.isCompletedExceptionally()) {
            return true;
        }
        Link link = attempt.join();
        if (link.isUsable()) {
            return false;
        }
        link.retire();
        return true;
    }
}
