package dev.singleinstance.internal.store.memory;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps locks and records in one application context, with the rules of a real store. */
public final class MemoryStore implements LockStore {

    private record Holder(Claim claim, long expiresAt) {}

    private final Timekeeper time;
    private final Map<String, Holder> holders = new HashMap<>();
    private final Map<String, String> records = new HashMap<>();

    public MemoryStore(Timekeeper time) {
        this.time = time;
    }

    @Override
    public synchronized CompletableFuture<Boolean> acquire(Claim claim) {
        return completedFuture(holder(claim.name()) == null && grant(claim));
    }

    @Override
    public synchronized CompletableFuture<Boolean> renew(Claim claim) {
        return completedFuture(claim.equals(holder(claim.name())) && grant(claim));
    }

    @Override
    public synchronized CompletableFuture<?> release(Claim claim) {
        if (claim.equals(holder(claim.name()))) {
            holders.remove(claim.name());
        }
        return completedFuture(true);
    }

    @Override
    public synchronized CompletableFuture<Optional<String>> readRecord(String job) {
        return completedFuture(Optional.ofNullable(records.get(job)));
    }

    @Override
    public synchronized CompletableFuture<Boolean> writeRecord(
            String job, @Nullable String expected, String next, boolean startsRun) {
        boolean matches = Objects.equals(records.get(job), expected);
        if (matches) {
            records.put(job, next);
        }
        return completedFuture(matches);
    }

    @Override
    public void close() {}

    private boolean grant(Claim claim) {
        holders.put(
                claim.name(), new Holder(claim, time.nanoTime() + claim.ttl().toNanos()));
        return true;
    }

    private @Nullable Claim holder(String name) {
        Holder live = holders.computeIfPresent(
                name, (key, holder) -> time.nanoTime() - holder.expiresAt() < 0 ? holder : null);
        return live == null ? null : live.claim();
    }
}
