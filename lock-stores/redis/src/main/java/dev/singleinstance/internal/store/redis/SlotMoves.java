package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Sits out the move of a Cluster slot. Most slots move within moments, and a script that was refused has done nothing. */
record SlotMoves(Timekeeper time) {

    private static final Duration PAUSE = Duration.ofMillis(40);
    private static final int PAUSES = 5;

    CompletableFuture<Reply> sitOut(Supplier<CompletableFuture<Reply>> script) {
        return attempt(PAUSES, script);
    }

    private CompletableFuture<Reply> attempt(int pauses, Supplier<CompletableFuture<Reply>> script) {
        return script.get()
                .exceptionallyCompose(failure -> pauses > 0 && ErrorReply.isSlotMoving(ErrorReply.of(failure))
                        ? Futures.after(PAUSE, time).thenCompose(over -> attempt(pauses - 1, script))
                        : failedFuture(failure));
    }
}
