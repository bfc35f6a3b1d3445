package dev.singleinstance.internal.store.memory;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.Ledger;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.Waker;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps locks and records in one application context, with the rules of a real store. */
public final class MemoryStore implements LockStore {

    private final Timekeeper time;
    private final Map<String, Ledger> locks = new HashMap<>();
    private final Map<String, String> records = new HashMap<>();
    private final Map<String, Deque<String>> histories = new HashMap<>();
    private final Map<String, MemberIndex> indexes = new HashMap<>();
    private long lastFence;
    private int sweepAbove;

    public MemoryStore(Timekeeper time) {
        this.time = time;
    }

    @Override
    public CompletableFuture<Boolean> acquire(Claim claim) {
        return on(claim.name(), ledger -> ledger.take(claim));
    }

    @Override
    public CompletableFuture<QueueResult> queue(Claim claim, Duration patience, Waker waker) {
        return on(claim.name(), ledger -> ledger.queue(claim, patience, waker));
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return on(claim.name(), ledger -> ledger.renew(claim));
    }

    @Override
    public CompletableFuture<?> release(Claim claim) {
        return on(claim.name(), ledger -> ledger.remove(claim.token()));
    }

    @Override
    public CompletableFuture<OptionalLong> fence(Claim claim) {
        return on(claim.name(), ledger -> {
            if (!ledger.holds(claim.token())) {
                return OptionalLong.empty();
            }
            // From the clock, so that a table that outlives the context goes on accepting tokens.
            lastFence = Math.max(lastFence + 1, ChronoUnit.MICROS.between(Instant.EPOCH, time.now()));
            return OptionalLong.of(lastFence);
        });
    }

    @Override
    public CompletableFuture<Boolean> isBusy(String name) {
        return on(name, ledger -> !ledger.isEmpty());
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
    public synchronized CompletableFuture<Boolean> writeMember(
            JobId member, @Nullable String expected, String next, Listing listing, boolean startsRun) {
        boolean written = writeRecord(member.name(), expected, next, startsRun).join();
        if (written) {
            index(member.job(), member.kind()).put(member.member(), listing);
        }
        return completedFuture(written);
    }

    @Override
    public synchronized CompletableFuture<Boolean> deleteMember(JobId member, String expected) {
        boolean deleted = records.remove(member.name(), expected);
        if (deleted) {
            histories.remove(member.name());
            index(member.job(), member.kind()).put(member.member(), new Listing(Optional.empty(), false, false));
        }
        return completedFuture(deleted);
    }

    @Override
    public synchronized CompletableFuture<Due> takeDue(
            String job, JobId.Kind kind, Instant now, int limit, Instant until) {
        MemberIndex index = index(job, kind);
        Map<String, String> taken = new LinkedHashMap<>();
        for (String id : index.take(now, limit, until)) {
            taken.put(id, requireNonNull(records.get(new JobId(job, kind, id).name())));
        }
        return completedFuture(new Due(taken, index.nextDue()));
    }

    @Override
    public synchronized CompletableFuture<List<String>> listKeys(String job, boolean failing, String from, int limit) {
        return completedFuture(index(job, JobId.Kind.KEY).list(failing, from, limit));
    }

    @Override
    public synchronized CompletableFuture<Boolean> appendHistory(String job, String entry, int keep) {
        if (JobId.parseMember(job).isPresent() && !records.containsKey(job)) {
            return completedFuture(true);
        }
        Deque<String> entries = histories.computeIfAbsent(job, name -> new ArrayDeque<>());
        entries.addFirst(entry);
        while (entries.size() > keep) {
            entries.removeLast();
        }
        return completedFuture(true);
    }

    @Override
    public synchronized CompletableFuture<Optional<List<String>>> readHistory(String job, int limit) {
        return completedFuture(Optional.of(histories.getOrDefault(job, new ArrayDeque<>()).stream()
                .limit(limit)
                .toList()));
    }

    @Override
    public synchronized CompletableFuture<LockNames> recordNames(int limit) {
        return completedFuture(new LockNames(
                records.keySet().stream()
                        .filter(name -> JobId.parseMember(name).isEmpty())
                        .collect(Collectors.toSet()),
                true));
    }

    @Override
    public synchronized CompletableFuture<LockNames> lockNames(int limit) {
        return completedFuture(new LockNames(Set.copyOf(locks.keySet()), true));
    }

    @Override
    public CompletableFuture<LockState> inspect(String name) {
        return on(name, Ledger::state);
    }

    @Override
    public CompletableFuture<Boolean> evict(String name, String digest) {
        return on(name, ledger -> ledger.evict(digest));
    }

    @Override
    public void close() {}

    private MemberIndex index(String job, JobId.Kind kind) {
        return indexes.computeIfAbsent(new JobId(job, kind, "").name(), name -> new MemberIndex());
    }

    private synchronized <T> CompletableFuture<T> on(String name, Function<Ledger, T> operation) {
        if (locks.size() > sweepAbove) {
            // A lock that expired and is never asked for again has no other occasion to go.
            locks.values().forEach(ledger -> ledger.advanceTo(time.nanoTime()));
            locks.values().removeIf(Ledger::isEmpty);
            sweepAbove = 2 * locks.size() + 16;
        }
        Ledger ledger = locks.computeIfAbsent(name, key -> new Ledger(List.of(), time.nanoTime()));
        ledger.advanceTo(time.nanoTime());
        T result = operation.apply(ledger);
        if (ledger.isEmpty()) {
            locks.remove(name);
        }
        return completedFuture(result);
    }
}
