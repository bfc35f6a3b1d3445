package dev.singleinstance.internal.store.redis;

import static dev.singleinstance.internal.store.redis.ErrorReply.optional;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.partitioningBy;

import dev.singleinstance.LockMode;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.Scope;
import dev.singleinstance.internal.store.TokenFormat;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The commands that show a lock to an operator, and take it away. A bare key needs no script for either. */
final class OperatorCommands {

    private static final Script INSPECT = new Script("layout", "ledger", "inspect");
    private static final Script EVICT = new Script("layout", "ledger", "evict");
    private static final int FIELDS_PER_HOLDER = 6;
    private static final long KEY_GONE = -2;

    /** With COUNT 1000, this bounds the work that one request can cause on a server that is full of other keys. */
    private static final int MAX_PAGES = 50;

    /** The keys to look for, the name in each, and the names found on all nodes so far. */
    record Search(String pattern, Function<String, Optional<String>> nameOf, int limit, Set<String> names) {}

    private final KeyLayout keys;
    private final ConditionalCommands conditional;

    OperatorCommands(KeyLayout keys, ConditionalCommands conditional) {
        this.keys = keys;
        this.conditional = conditional;
    }

    /** Adds the names on one node, and says whether it saw them all. */
    CompletableFuture<Boolean> scan(Exchange redis, Search search) {
        return scan(redis, search, "0", MAX_PAGES);
    }

    CompletableFuture<LockState> inspect(Exchange redis, String name) {
        String key = keys.lock(name);
        // The digest first: if the lock changes hands in between, the digest shown is stale and removes nothing.
        CompletableFuture<LockState> found = optional(redis.send("DIGEST", key))
                .thenCompose(digest -> valueOf(redis, key).thenCompose(value -> {
                    if (value.isEmpty()) {
                        return completedFuture(LockState.FREE);
                    }
                    return value.get().equals(LockCommands.MARKER)
                            ? INSPECT.run(redis, keys.ledger(name), "", "", Integer.toString(LockState.MAX_LISTED))
                                    .thenApply(OperatorCommands::listed)
                            : redis.send("PTTL", key)
                                    .thenApply(left ->
                                            new LockState(bare(value.get(), digest, left.number()), 0, List.of()));
                }));
        return found.thenCombine(
                optional(redis.send("HGET", keys.ledger(name).get(3), "waiters")),
                (lock, waiters) -> new LockState(
                        lock.holders(), waiters.text().map(Long::parseLong).orElse(0L), lock.waiting()));
    }

    CompletableFuture<Boolean> evict(Exchange redis, String name, String digest) {
        String key = keys.lock(name);
        return valueOf(redis, key)
                .thenCompose(value -> {
                    if (value.isEmpty() || value.get().equals(LockCommands.MARKER)) {
                        return completedFuture(false);
                    }
                    return TokenFormat.digestOf(value.get()).equals(digest)
                            ? conditional.delete(redis, key, value.get())
                            : optional(redis.send("DELEX", key, "IFDEQ", digest))
                                    .thenApply(Reply::applied);
                })
                .thenCompose(evicted -> evicted ? completedFuture(true) : evictListed(redis, name, digest));
    }

    private CompletableFuture<Boolean> evictListed(Exchange redis, String name, String digest) {
        return valueOf(redis, keys.lock(name))
                .thenCompose(value -> value.equals(Optional.of(LockCommands.MARKER))
                        ? EVICT.run(redis, keys.ledger(name), "", keys.channels(), digest)
                                .thenApply(Reply::applied)
                        : completedFuture(false));
    }

    private CompletableFuture<Boolean> scan(Exchange redis, Search search, String cursor, int pagesLeft) {
        return redis.send("SCAN", cursor, "MATCH", search.pattern(), "COUNT", "1000", "TYPE", "string")
                .thenCompose(page -> {
                    page.values().stream()
                            .skip(1)
                            .map(search.nameOf())
                            .flatMap(Optional::stream)
                            .forEach(search.names()::add);
                    String next = page.values().get(0);
                    return next.equals("0") || search.names().size() > search.limit() || pagesLeft == 1
                            ? completedFuture(next.equals("0"))
                            : scan(redis, search, next, pagesLeft - 1);
                });
    }

    private static CompletableFuture<Optional<String>> valueOf(Exchange redis, String key) {
        return redis.send("GET", key).thenApply(Reply::text);
    }

    private static List<LockState.Holder> bare(String token, Reply digest, long millisLeft) {
        return millisLeft == KEY_GONE
                ? List.of()
                : List.of(new LockState.Holder(
                        TokenFormat.instanceOf(token),
                        Scope.ALL,
                        Duration.ofMillis(millisLeft),
                        digest.text().orElseGet(() -> TokenFormat.digestOf(token))));
    }

    private static LockState listed(Reply reply) {
        Map<Boolean, List<List<String>>> byHolding = IntStream.range(
                        0, reply.values().size() / FIELDS_PER_HOLDER)
                .mapToObj(i -> reply.values().subList(i * FIELDS_PER_HOLDER, (i + 1) * FIELDS_PER_HOLDER))
                .collect(partitioningBy(
                        fields -> Character.isUpperCase(fields.get(1).charAt(0))));
        List<LockState.Holder> holders = requireNonNull(byHolding.get(true)).stream()
                .map(fields -> new LockState.Holder(
                        TokenFormat.instanceOf(fields.get(0)),
                        new Scope(
                                fields.get(1).equals("S") ? LockMode.SHARED : LockMode.EXCLUSIVE,
                                LockCommands.bound(fields.get(2)),
                                LockCommands.bound(fields.get(3))),
                        Duration.ofMillis(Long.parseLong(fields.get(4))),
                        fields.get(5)))
                .toList();
        return LockState.of(
                holders, 0, requireNonNull(byHolding.get(false)).stream().map(fields -> fields.get(0)));
    }
}
