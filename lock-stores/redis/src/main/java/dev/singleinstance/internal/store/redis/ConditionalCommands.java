package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.redis.CommandFallbacks.Variant;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Compare-and-act on one string key: a bare command where the server has it, and a script elsewhere. */
final class ConditionalCommands {

    private record Expected(String key, String value) {}

    private record Change(String key, String value, String to) {}

    private static final Script DELETE = new Script("delete-if-equal");
    private static final Script EXTEND = new Script("extend-if-equal");
    private static final Script REPLACE = new Script("replace-if-equal");

    private final CommandFallbacks<Expected> delete;
    private final CommandFallbacks<Change> extend;
    private final CommandFallbacks<Change> replace;

    ConditionalCommands(Timekeeper time) {
        delete = new CommandFallbacks<>(
                time,
                "releasing locks",
                List.of(
                        new Variant<>("DELEX IFEQ", (redis, e) -> redis.send("DELEX", e.key(), "IFEQ", e.value())),
                        new Variant<>("DELIFEQ", (redis, e) -> redis.send("DELIFEQ", e.key(), e.value())),
                        new Variant<>("a script", (redis, e) -> DELETE.run(redis, List.of(e.key()), e.value()))));
        extend = new CommandFallbacks<>(
                time,
                "renewing locks",
                List.of(
                        new Variant<>(
                                "SET IFEQ",
                                (redis, c) -> redis.send("SET", c.key(), c.value(), "IFEQ", c.value(), "PX", c.to())),
                        new Variant<>(
                                "a script", (redis, c) -> EXTEND.run(redis, List.of(c.key()), c.value(), c.to()))));
        replace = new CommandFallbacks<>(
                time,
                "writing job records",
                List.of(
                        new Variant<>("SET IFEQ", (redis, c) -> redis.send("SET", c.key(), c.to(), "IFEQ", c.value())),
                        new Variant<>(
                                "a script", (redis, c) -> REPLACE.run(redis, List.of(c.key()), c.value(), c.to()))));
    }

    CompletableFuture<Boolean> delete(Exchange redis, String key, String expected) {
        return delete.run(redis, new Expected(key, expected)).thenApply(Reply::applied);
    }

    CompletableFuture<Boolean> extend(Exchange redis, String key, String expected, Duration ttl) {
        String millis = Long.toString(ttl.toMillis());
        return extend.run(redis, new Change(key, expected, millis))
                // A server at maxmemory refuses every SET, but not the script's PEXPIRE.
                .exceptionallyCompose(failure -> ErrorReply.of(failure).startsWith("OOM")
                        ? EXTEND.run(redis, List.of(key), expected, millis)
                        : failedFuture(failure))
                .thenApply(Reply::applied);
    }

    CompletableFuture<Boolean> replace(Exchange redis, String key, @Nullable String expected, String next) {
        return (expected == null
                        ? redis.send("SET", key, next, "NX")
                        : replace.run(redis, new Change(key, expected, next)))
                .thenApply(Reply::applied);
    }
}
