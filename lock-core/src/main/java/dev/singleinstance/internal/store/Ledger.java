package dev.singleinstance.internal.store;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The list of one lock's holders and waiters, with the rules for granting it. The stores on rows use this class,
 * and Redis has the same rules in {@code ledger.lua}. A claim is granted when it conflicts with no holder and no
 * earlier waiter. Times are nanoseconds on the store's clock.
 */
public final class Ledger {

    /** A holder, or a waiter. */
    public record Entry(String token, Scope scope, boolean holds, long expiry) {}

    private final Map<String, Entry> holders = new LinkedHashMap<>();
    private final Map<String, Entry> waiters = new LinkedHashMap<>();

    private final long now;

    /** Drops what has expired by now. The waiters must be in their order of arrival. */
    public Ledger(List<Entry> entries, long now) {
        this.now = now;
        entries.stream().filter(entry -> now - entry.expiry < 0).forEach(this::put);
        promote();
    }

    public List<Entry> entries() {
        return Stream.concat(holders.values().stream(), waiters.values().stream())
                .toList();
    }

    public boolean isEmpty() {
        return holders.isEmpty() && waiters.isEmpty();
    }

    public boolean holds(String token) {
        return holders.containsKey(token);
    }

    public boolean waits(String token) {
        return waiters.containsKey(token);
    }

    public LockState state() {
        return LockState.of(
                holders.values().stream()
                        .limit(LockState.MAX_LISTED)
                        .map(holder ->
                                LockState.Holder.of(holder.token, holder.scope, Duration.ofNanos(holder.expiry - now)))
                        .toList(),
                waiters.size(),
                waiters.keySet().stream());
    }

    public boolean evict(String digest) {
        Optional<String> holder = holders.keySet().stream()
                .filter(token -> TokenFormat.digestOf(token).equals(digest))
                .findAny();
        holder.ifPresent(this::remove);
        return holder.isPresent();
    }

    /** Grants the claim if its turn has come. */
    public boolean take(Claim claim) {
        Scope scope = claim.scope();
        boolean granted = holds(claim.token())
                || (!waits(claim.token())
                        && !conflicts(scope, holders.values())
                        && !conflicts(scope, waiters.values()));
        if (granted) {
            put(new Entry(claim.token(), scope, true, now + claim.ttl().toNanos()));
        }
        return granted;
    }

    public boolean renew(Claim claim) {
        return holds(claim.token()) && take(claim);
    }

    public QueueResult queue(Claim claim, Duration patience) {
        if (take(claim)) {
            return QueueResult.GRANTED;
        }
        if (!waits(claim.token()) && waiters.size() >= WaitingStore.MAX_WAITERS) {
            return QueueResult.QUEUE_FULL;
        }
        put(new Entry(claim.token(), claim.scope(), false, now + patience.toNanos()));

        return QueueResult.WAITING;
    }

    /** Whether it held or waited. */
    public boolean remove(String token) {
        boolean listed = holders.remove(token) != null || waiters.remove(token) != null;

        promote();
        return listed;
    }

    private void put(Entry entry) {
        (entry.holds ? holders : waiters).put(entry.token, entry);
    }

    /**
     * Grants the lock to the waiters whose turn has come. Each keeps the short expiry of its place until it renews, so
     * a dead waiter does not hold the lock for a whole ttl.
     */
    private void promote() {
        List<Entry> earlier = new ArrayList<>();
        for (var queue = waiters.values().iterator(); queue.hasNext(); ) {
            Entry waiter = queue.next();
            if (conflicts(waiter.scope, holders.values()) || conflicts(waiter.scope, earlier)) {
                earlier.add(waiter);
            } else {
                queue.remove();
                put(new Entry(waiter.token, waiter.scope, true, waiter.expiry));
            }
            if (waiter.scope.excludesAll()) {
                return;
            }
        }
    }

    private static boolean conflicts(Scope scope, Collection<Entry> others) {
        return others.stream().map(Entry::scope).anyMatch(scope::conflictsWith);
    }
}
