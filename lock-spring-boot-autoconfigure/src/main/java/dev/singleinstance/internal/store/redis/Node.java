package dev.singleinstance.internal.store.redis;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * One primary. It connects on demand, one attempt at a time. Steps that wait for replicas get a connection of their own,
 * because {@code WAIT} blocks all that follows it.
 */
final class Node {

    private final Supplier<CompletableFuture<Link>> connect;
    private final Map<Boolean, CompletableFuture<Link>> links = new HashMap<>();

    Node(Supplier<CompletableFuture<Link>> connect) {
        this.connect = connect;
    }

    synchronized CompletableFuture<Link> link(boolean waitsForReplicas) {
        CompletableFuture<Link> current = links.get(waitsForReplicas);
        if (current == null || isSpent(current)) {
            current = connect.get();
            links.put(waitsForReplicas, current);
        }
        return current;
    }

    synchronized void retireLinks() {
        links.values().forEach(link -> {
            var unused = link.thenAccept(Link::retire);
        });
    }

    private static boolean isSpent(CompletableFuture<Link> attempt) {
        return attempt.isDone()
                && (attempt.isCompletedExceptionally() || !attempt.join().isUsable());
    }
}
