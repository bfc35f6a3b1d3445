package dev.singleinstance.internal.store.redis;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.Waker;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** This instance's one subscription, on which Redis names the waiters whose turn has come. */
final class GrantSubscription {

    private static final Log log = LogFactory.getLog(GrantSubscription.class);
    private static final long RETRY_NANOS = Duration.ofSeconds(1).toNanos();

    private record Expected(Claim claim, Waker waker) {}

    private final String instance = HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
    private final String channel;
    private final Transport transport;
    private final boolean needsReplicas;
    private final Timekeeper time;
    private final Map<String, Expected> waiters = new ConcurrentHashMap<>();
    private final Map<String, Integer> waitersByName = new ConcurrentHashMap<>();
    private final AtomicBoolean warned = new AtomicBoolean();
    private @Nullable CompletableFuture<BooleanSupplier> subscription;
    private long attemptedAt;

    GrantSubscription(KeyLayout keys, Transport transport, boolean needsReplicas, Timekeeper time) {
        this.channel = keys.channels() + instance;
        this.transport = transport;
        this.needsReplicas = needsReplicas;
        this.time = time;
    }

    /** Returns where the scripts reach this waiter. Subscribes if need be, and does not wait for that. */
    String expect(Claim claim, Waker waker) {

        if (waiters.put(idOf(claim), new Expected(claim, waker)) == null) {
            count(claim, 1);
        }
        subscribeIfAnyoneWaits();
        return instance + idOf(claim);
    }

    boolean hasWaiterOn(String name) {
        return waitersByName.containsKey(name);
    }

    void forget(Claim claim) {
        if (waiters.remove(idOf(claim)) != null) {
            count(claim, -1);
        }
    }

    private void onGrantMessage(String id) {
        Expected granted = waiters.get(id);
        if (granted == null) {
            return;
        }
        if (needsReplicas) {
            // A message cannot say that the replicas have the grant.
            granted.waker().wake();
        } else {
            forget(granted.claim());
            granted.waker().handOver();
        }
    }

    /** The two changes for one claim can come in either order. */
    private void count(Claim claim, int change) {
        waitersByName.merge(claim.name(), change, (count, more) -> count + more == 0 ? null : count + more);
    }

    private synchronized boolean needsSubscription() {
        if (subscription != null && (time.nanoTime() - attemptedAt < RETRY_NANOS || !isSpent(subscription))) {
            return false;
        }
        subscription = new CompletableFuture<>();
        attemptedAt = time.nanoTime();
        return true;
    }

    private synchronized void settle(@Nullable BooleanSupplier stands, @Nullable Throwable failure) {
        subscription = failure == null ? completedFuture(requireNonNull(stands)) : failedFuture(failure);
    }

    private static boolean isSpent(CompletableFuture<BooleanSupplier> attempt) {
        return attempt.isDone()
                && (attempt.isCompletedExceptionally() || !attempt.join().getAsBoolean());
    }

    private void subscribeIfAnyoneWaits() {
        if (!waiters.isEmpty() && needsSubscription()) {
            subscribe();
        }
    }

    private void subscribe() {
        var unused = transport
                .subscribe(channel, this::onGrantMessage, this::subscribeIfAnyoneWaits)
                .whenComplete((stands, failure) -> {
                    settle(stands, failure);
                    if (failure == null) {
                        // Any of them may have been granted before we listened.
                        waiters.values().forEach(expected -> expected.waker().wake());
                    } else if (ErrorReply.isUnavailable(ErrorReply.of(failure)) && warned.compareAndSet(false, true)) {
                        time.log(
                                () -> log.warn(
                                        "Redis denies the subscription to " + quote(channel)
                                                + ", so waiters notice a free lock only at their next check. Allow +subscribe, +publish and that channel."));
                    }
                });
    }

    /** Enough of the token's random part to tell this instance's waiters apart, and too little to stand in for it. */
    private static String idOf(Claim claim) {
        return claim.token().substring(Claim.TOKEN_PREFIX.length(), Claim.TOKEN_PREFIX.length() + 16);
    }
}
