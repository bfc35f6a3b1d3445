package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.store.RefusedException;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/** Reads Redis's error replies. */
final class Errors {

    private Errors() {}

    /** The error that Redis answered with, or nothing if the failure is of another kind. */
    static String of(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        return cause instanceof RefusedException refused ? refused.getMessage() : "";
    }

    /** Whether the server would now refuse any write in the same way. */
    static boolean isOutage(String error) {
        return hasCode(
                error, "LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF", "CLUSTERDOWN", "NOAUTH");
    }

    /** Whether the server is no longer the primary, or no longer knows us. A new connection settles both. */
    static boolean spoilsConnection(String error) {
        return hasCode(error, "READONLY", "NOAUTH");
    }

    /** Whether the server lacks the command or its option, or denies it to our user. */
    static boolean isUnavailable(String error) {
        return Stream.of("ERR unknown command", "ERR syntax error", "NOPERM", "NOLICENSE")
                .anyMatch(error::startsWith);
    }

    /** Redis 6 puts the code of a script's error in mid-text, where a refused command echoes names and users instead. */
    private static boolean hasCode(String error, String... codes) {
        return !isUnavailable(error) && Stream.of(codes).anyMatch(error::contains);
    }
}
