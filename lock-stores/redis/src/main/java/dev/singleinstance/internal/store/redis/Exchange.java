package dev.singleinstance.internal.store.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The commands of one store operation, all on one key's slot. Once the caller has given up on the operation, it sends no more. */
interface Exchange {

    default CompletableFuture<Reply> send(String... words) {
        return send(List.of(words));
    }

    /** Any command that a script may call. If it has a key, that is its second word. */
    CompletableFuture<Reply> send(List<String> words);

    CompletableFuture<Reply> eval(Script script, List<String> keys, List<String> arguments);

    /** From now on, a command for a key that has moved to another node fails with the server's redirection. */
    default void followNoRedirections() {}

    /** Fails unless that many replicas have the operation's last write. */
    CompletableFuture<?> confirm(int replicas);

    /** If the caller gives up, sends these commands after the operation's own. */
    void ifAbandoned(Function<Exchange, CompletableFuture<?>> undo);
}
