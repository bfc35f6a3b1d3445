package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.LockMode;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.Scope;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The commands for one claim. A lock has two forms in Redis. Taken exclusively, as a whole and without waiting, it is
 * <em>bare</em>: one string key that holds the owner's token. Otherwise it is <em>listed</em>: that key holds
 * {@link #MARKER}, and the holders and waiters are in further keys, the ledger, which scripts manage. The first waiter
 * turns a bare lock into a listed one. The holder finds that out when its next command on the bare key fails to match.
 */
final class LockCommands {

    static final String MARKER = Claim.TOKEN_PREFIX + "listed";
    private static final String NO_ADDRESS = "";
    private static final Duration FOR_EVER = Duration.ZERO;
    /** There is one for each name, and it is needed only if the server's clock steps back. */
    private static final Duration OWN_COUNTER_KEPT = Duration.ofHours(1);

    private static final Script TAKE = new Script("layout", "join", "ledger", "take");
    private static final Script RENEW = new Script("layout", "ledger", "renew");
    private static final Script LEAVE = new Script("layout", "pass-on", "ledger", "leave");

    private static final Script FENCE = new Script("fence");

    private final KeyLayout keys;
    private final ConditionalCommands conditional;
    private final SlotMoves moves;

    /** Claims that were queued in the ledger or found there. Weak, since a claim can end without a release. */
    private final Set<Claim> listed = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    LockCommands(KeyLayout keys, ConditionalCommands conditional, Timekeeper time) {
        this.moves = new SlotMoves(time);
        this.keys = keys;
        this.conditional = conditional;
    }

    /** Whether the claim's commands go to the ledger, with no attempt at a bare key. */
    boolean usesLedger(Claim claim) {
        return !claim.scope().excludesAll() || listed.contains(claim);
    }

    CompletableFuture<Boolean> acquire(Exchange redis, Claim claim) {
        return claim.scope().excludesAll()
                ? setIfAbsent(redis, claim)
                : take(redis, claim, Duration.ZERO, NO_ADDRESS).thenApply(Reply::applied);
    }

    /**
     * Tries a bare key first, unless others are known to wait. The address is asked for only if the claim may have to
     * wait.
     */
    CompletableFuture<QueueResult> queue(
            Exchange redis, Claim claim, Duration patience, boolean othersWait, Supplier<String> address) {
        CompletableFuture<Boolean> bare =
                othersWait || usesLedger(claim) ? completedFuture(false) : setIfAbsent(redis, claim);
        return bare.thenCompose(granted ->
                granted ? completedFuture(QueueResult.GRANTED) : join(redis, claim, patience, address.get()));
    }

    CompletableFuture<Boolean> renew(Exchange redis, Claim claim) {
        return bareOrListed(
                redis,
                claim,
                key -> conditional.extend(redis, key, claim.token(), claim.ttl()),
                RENEW,
                millis(claim.ttl()));
    }

    CompletableFuture<Boolean> release(Exchange redis, Claim claim) {
        return bareOrListed(redis, claim, key -> conditional.delete(redis, key, claim.token()), LEAVE);
    }

    CompletableFuture<OptionalLong> fence(Exchange redis, Claim claim) {
        return mint(redis, claim, keys.sharedCounter(claim.name()), 0, FOR_EVER)
                .exceptionallyCompose(failure -> ErrorReply.areKeysApart(ErrorReply.of(failure))
                        ? mintOnShard(redis, claim)
                        : failedFuture(failure))
                .thenApply(reply -> reply.applied() ? OptionalLong.of(reply.number()) : OptionalLong.empty());
    }

    /**
     * For a sharded server behind one endpoint. The slot's counter is the one that a Cluster client uses; the lock's own is
     * for a server that finds slots in another way. Nothing is remembered, so all instances choose alike for each lock.
     */
    private CompletableFuture<Reply> mintOnShard(Exchange redis, Claim claim) {
        String name = claim.name();
        // The server may have had one shard before.
        return redis.send("GET", keys.sharedCounter(name)).thenCompose(shared -> {
            long floor = shared.text().map(Long::parseLong).orElse(0L);
            return mint(redis, claim, keys.slotCounter(name), floor, FOR_EVER)
                    .exceptionallyCompose(failure -> ErrorReply.areKeysApart(ErrorReply.of(failure))
                            ? mint(redis, claim, keys.ownCounter(name), floor, OWN_COUNTER_KEPT)
                            : failedFuture(failure));
        });
    }

    private CompletableFuture<Reply> mint(Exchange redis, Claim claim, String counter, long floor, Duration kept) {
        List<String> names = keys.fence(claim.name(), counter);
        return moves.sitOut(() -> FENCE.run(redis, names, claim.token(), Long.toString(floor), millis(kept)));
    }

    /**
     * Queues the claim, or keeps its place. While a Cluster moves the lock's slot, the script cannot run. A new claim
     * then waits outside the queue, and may take the bare key. A claim that already has a place fails instead, since
     * any answer would tell its waiter that the place was kept.
     */
    private CompletableFuture<QueueResult> join(Exchange redis, Claim claim, Duration patience, String address) {
        boolean isNew = listed.add(claim);
        return take(redis, claim, patience, address)
                .thenApply(reply -> switch ((int) reply.number()) {
                    case 1 -> QueueResult.GRANTED;
                    case 0 -> QueueResult.WAITING;
                    default -> QueueResult.QUEUE_FULL;
                })
                .exceptionallyCompose(failure -> {
                    if (!isNew || !ErrorReply.isSlotMoving(ErrorReply.of(failure))) {
                        return failedFuture(failure);
                    }
                    listed.remove(claim);
                    return (claim.scope().excludesAll() ? setIfAbsent(redis, claim) : completedFuture(false))
                            .thenApply(granted -> granted ? QueueResult.GRANTED : QueueResult.WAITING);
                });
    }

    private CompletableFuture<Boolean> setIfAbsent(Exchange redis, Claim claim) {
        return redis.send("SET", keys.lock(claim.name()), claim.token(), "NX", "PX", millis(claim.ttl()))
                .thenApply(Reply::applied);
    }

    private CompletableFuture<Reply> take(Exchange redis, Claim claim, Duration patience, String address) {
        Scope scope = claim.scope();

        return inLedger(
                redis,
                claim,
                TAKE,
                scope.mode() == LockMode.SHARED ? "S" : "X",
                digits(scope.from()),
                digits(scope.to()),
                millis(claim.ttl()),
                millis(patience),
                address,
                Integer.toString(LockStore.MAX_WAITERS));
    }

    /**
     * Runs the bare command or, for a listed claim, the script. If the bare command fails to match, a GET shows whether
     * the lock is now listed or just lost. So a plain lock never needs a script, which a server may deny. A listed
     * claim never turns bare again.
     */
    private CompletableFuture<Boolean> bareOrListed(
            Exchange redis,
            Claim claim,
            Function<String, CompletableFuture<Boolean>> bare,
            Script script,
            String... arguments) {
        if (usesLedger(claim)) {
            return inLedger(redis, claim, script, arguments).thenApply(Reply::applied);
        }
        String key = keys.lock(claim.name());
        return bare.apply(key)
                .thenCompose(applied -> applied
                        ? completedFuture(true)
                        : redis.send("GET", key).thenCompose(value -> {
                            if (!value.text().equals(Optional.of(MARKER))) {
                                return completedFuture(false);
                            }
                            listed.add(claim);
                            return bareOrListed(redis, claim, bare, script, arguments);
                        }));
    }

    private CompletableFuture<Reply> inLedger(Exchange redis, Claim claim, Script script, String... arguments) {
        String[] all = Stream.concat(Stream.of(claim.token(), keys.channels()), Stream.of(arguments))
                .toArray(String[]::new);
        return moves.sitOut(() -> script.run(redis, keys.ledger(claim.name()), all));
    }

    /** Twenty digits whose text order is the order of the signed number. */
    private static String digits(long bound) {
        String digits = Long.toUnsignedString(bound - Long.MIN_VALUE);
        return "0".repeat(20 - digits.length()) + digits;
    }

    /** Reverses {@link #digits}. */
    static long bound(String digits) {
        return Long.parseUnsignedLong(digits) + Long.MIN_VALUE;
    }

    private static String millis(Duration duration) {
        return Long.toString(duration.toMillis());
    }
}
