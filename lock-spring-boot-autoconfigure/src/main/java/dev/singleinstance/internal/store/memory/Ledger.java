package dev.singleinstance.internal.store.memory;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.Tokens;
import dev.singleinstance.internal.store.Waker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The holders and waiters of one lock. A claim is granted when it conflicts with no holder and no earlier waiter. */
final class Ledger {

    private final Map<Claim, Long> expiries = new HashMap<>();
    private final Set<Claim> holders = new HashSet<>();
    private final Map<Claim, Waker> waiters = new LinkedHashMap<>();
    private long noExpiryBefore;

    Ledger(long now) {
        noExpiryBefore = now;
    }

    boolean isEmpty() {
        return expiries.isEmpty();
    }

    LockState state(long now) {
        return new LockState(
                holders.stream()
                        .limit(LockState.MAX_HOLDERS)
                        .map(claim -> LockState.Holder.of(
                                claim.token(),
                                claim.scope(),
                                Duration.ofNanos(requireNonNull(expiries.get(claim)) - now)))
                        .toList(),
                waiters.size());
    }

    boolean evict(String digest) {
        Optional<Claim> holder = holders.stream()
                .filter(claim -> Tokens.digestOf(claim.token()).equals(digest))
                .findAny();
        holder.ifPresent(this::remove);
        return holder.isPresent();
    }

    boolean holds(Claim claim) {
        return holders.contains(claim);
    }

    /** Grants the claim if its turn has come. */
    boolean take(Claim claim, long now) {
        if (!expiries.containsKey(claim) && !conflicts(claim, holders) && !conflicts(claim, waiters.keySet())) {
            holders.add(claim);
        }
        return renew(claim, now);
    }

    boolean renew(Claim claim, long now) {
        if (holds(claim)) {
            keepUntil(claim, now + claim.ttl().toNanos());
        }
        return holds(claim);
    }

    boolean queue(Claim claim, long until, Waker waker) {
        if (!waiters.containsKey(claim) && waiters.size() >= LockStore.MAX_WAITERS) {
            return false;
        }
        waiters.put(claim, waker);
        keepUntil(claim, until);
        return true;
    }

    void remove(Claim claim) {
        drop(claim);
        promote();
    }

    void expire(long now) {
        if (now - noExpiryBefore < 0) {
            return;
        }
        expiries.entrySet().stream()
                .filter(entry -> now - entry.getValue() >= 0)
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::drop);
        noExpiryBefore = now
                + expiries.values().stream()
                        .mapToLong(expiry -> expiry - now)
                        .min()
                        .orElse(0);
        promote();
    }

    private void drop(Claim claim) {
        expiries.remove(claim);
        holders.remove(claim);
        waiters.remove(claim);
    }

    private void keepUntil(Claim claim, long expiry) {
        expiries.put(claim, expiry);
        if (expiry - noExpiryBefore < 0) {
            noExpiryBefore = expiry;
        }
    }

    /** A waiter that is granted keeps its short expiry until it shows that it is alive. */
    private void promote() {
        List<Claim> earlier = new ArrayList<>();
        for (var queue = waiters.entrySet().iterator(); queue.hasNext(); ) {
            var waiter = queue.next();
            Claim claim = waiter.getKey();
            if (conflicts(claim, holders) || conflicts(claim, earlier)) {
                earlier.add(claim);
            } else {
                holders.add(claim);
                waiter.getValue().handOver();
                queue.remove();
            }
            if (claim.scope().excludesAll()) {
                return;
            }
        }
    }

    private static boolean conflicts(Claim claim, Collection<Claim> others) {
        return others.stream().map(Claim::scope).anyMatch(claim.scope()::conflictsWith);
    }
}
