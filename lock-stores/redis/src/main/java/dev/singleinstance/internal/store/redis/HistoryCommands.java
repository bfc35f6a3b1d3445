package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A job's history as a list, newest first. It needs no script. */
final class HistoryCommands {

    private HistoryCommands() {}

    /** Makes room first, so that a user who may push but not trim cannot fill the server. */
    static CompletableFuture<Boolean> append(Exchange redis, String key, String entry, int keep) {
        List<String> kept = keptBeforeAdding(keep);
        CompletableFuture<Reply> trim = redis.send("LTRIM", key, kept.get(0), kept.get(1));
        return ErrorReply.optional(trim.thenCompose(trimmed -> redis.send("LPUSH", key, entry)))
                .thenApply(Reply::applied);
    }

    /** The arguments of {@code LTRIM}. An end of -1 would mean the whole list. A start beyond the end empties it. */
    static List<String> keptBeforeAdding(int keep) {
        return keep == 1 ? List.of("1", "0") : List.of("0", Integer.toString(keep - 2));
    }

    static CompletableFuture<Optional<List<String>>> read(Exchange redis, String key, int limit) {
        return redis.send("LRANGE", key, "0", Integer.toString(limit - 1))
                .thenApply(reply -> Optional.of(reply.values()))
                .exceptionallyCompose(failure -> ErrorReply.isUnavailable(ErrorReply.of(failure))
                        ? completedFuture(Optional.empty())
                        : failedFuture(failure));
    }
}
