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
        return Stream.of("LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF", "CLUSTERDOWN", "NOAUTH")
                .anyMatch(error::contains);
    }

    /** Whether the server lacks the command or its option, or denies it to our user. */
    static boolean isUnavailable(String error) {
        return Stream.of("ERR unknown command", "ERR syntax error", "NOPERM", "NOLICENSE")
                .anyMatch(error::startsWith);
    }
}
