package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.store.RefusedException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** Reads Redis's error replies. */
final class ErrorReply {

    private static final String OUTAGES = "LOADING|BUSY|READONLY|MASTERDOWN|NOREPLICAS|MISCONF|CLUSTERDOWN|NOAUTH";

    private static final Pattern OUTAGE = code(OUTAGES);
    private static final Pattern SPOILED = code("READONLY|NOAUTH");
    private static final Pattern UNDERSTOOD = code(OUTAGES + "|OOM|MOVED|ASK|TRYAGAIN|CROSSSLOT|WRONGTYPE|WRONGPASS");
    private static final Pattern KEYS_APART = Pattern.compile("(?i)cross.?slot|same (hash ?)?(slot|shard|node)");

    private ErrorReply() {}

    /** The error that Redis answered with, or nothing if the failure is of another kind. */
    static String of(Throwable failure) {
        return Futures.cause(failure) instanceof RefusedException refused ? refused.getMessage() : "";
    }

    /** Whether the server would now refuse any write in the same way. */
    static boolean isOutage(String error) {
        return OUTAGE.matcher(error).lookingAt();
    }

    /** Whether the server is no longer the primary, or no longer knows us. A new connection settles both. */
    static boolean spoilsConnection(String error) {
        return SPOILED.matcher(error).lookingAt();
    }

    /**
     * Whether the server may lack the command or its option, or deny it to our user. Each proxy words that in its own
     * way, so every error counts whose code does not say something else.
     */
    static boolean isUnavailable(String error) {
        return !error.isEmpty() && !UNDERSTOOD.matcher(error).lookingAt();
    }

    /** Whether a sharded server refuses to use these keys in one command. */
    static boolean areKeysApart(String error) {
        return KEYS_APART.matcher(error).find();
    }

    /** Whether the keys' slot is moving to another node. Until it has, Redis runs only commands whose keys all exist on one side. */
    static boolean isSlotMoving(String error) {
        return error.startsWith("TRYAGAIN");
    }

    /** A command that the server lacks or denies answers nothing. */
    static CompletableFuture<Reply> optional(CompletableFuture<Reply> reply) {
        return reply.exceptionallyCompose(
                failure -> isUnavailable(of(failure)) ? completedFuture(new Reply(List.of())) : failedFuture(failure));
    }

    /** A code opens the error, or follows a script's line number on Redis 6. Elsewhere it may be an echo of a lock's name. */
    private static Pattern code(String codes) {
        return Pattern.compile("(ERR |ERR Error running script.*[ -])?(" + codes + ")\\b");
    }
}
