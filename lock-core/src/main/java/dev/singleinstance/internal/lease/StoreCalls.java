package dev.singleinstance.internal.lease;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Batcher;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.internal.store.Scope;
import dev.singleinstance.internal.store.Waker;
import dev.singleinstance.internal.store.WaveStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Puts a deadline on every operation of the store, and turns every failure into a {@link LockStoreException}. No method blocks
 * or throws. A future completes on the store's I/O thread or the watchdog's, so what follows it must not block either.
 */
public final class StoreCalls implements AutoCloseable {
    private final LockStore store;
    private final Timekeeper time;
    private final Duration timeout;
    private final OutageLog outages;
    private final DeadlineTimer deadlines;
    private final boolean blocks;

    /** By job. */
    private final Map<String, Batcher<WaveStore.Move, Boolean>> waves = new ConcurrentHashMap<>();

    public StoreCalls(LockStore store, Timekeeper time, Duration timeout) {
        this(store, time, timeout, new OutageLog(time), new DeadlineTimer(time), false);
    }

    private StoreCalls(
            LockStore store,
            Timekeeper time,
            Duration timeout,
            OutageLog outages,
            DeadlineTimer deadlines,
            boolean blocks) {
        this.store = store;
        this.time = time;
        this.timeout = timeout;
        this.outages = outages;
        this.deadlines = deadlines;
        this.blocks = blocks;
    }

    /**
     * The same calls for a thread that would wait for them anyway. Each returns a completed future, so that what follows runs
     * on that thread and not on the one I/O thread that all callers share.
     */
    StoreCalls blocking() {
        return new StoreCalls(store, time, timeout, outages, deadlines, true);
    }

    public CompletableFuture<Optional<String>> readRecord(String job) {
        return call("read the record of", job, () -> store.readRecord(job));
    }

    /** False can also mean that this very write took effect and its reply was lost, so the caller reads again. */
    public CompletableFuture<Boolean> writeRecord(
            String job, @Nullable String expected, String next, boolean startsRun) {
        return write(job, startsRun, () -> store.writeRecord(job, expected, next, startsRun));
    }

    public CompletableFuture<Boolean> writeMember(
            JobId member, @Nullable String expected, String next, MemberStore.Listing listing, boolean startsRun) {
        return write(member.name(), startsRun, () -> store.writeMember(member, expected, next, listing, startsRun));
    }

    public CompletableFuture<Boolean> deleteMember(JobId member, String expected) {
        return write(member.name(), false, () -> store.deleteMember(member, expected));
    }

    public CompletableFuture<MemberStore.Due> takeDue(
            String job, JobId.Kind kind, Instant now, int limit, Instant until) {
        return call("look for due keys or shards of", job, () -> store.takeDue(job, kind, now, limit, until));
    }

    public CompletableFuture<List<String>> listKeys(String job, boolean failing, String from, int limit) {
        return call("list the keys of", job, () -> store.listKeys(job, failing, from, limit));
    }

    public CompletableFuture<List<String>> firstDueKeys(String job, int limit) {
        return call("list the due keys of", job, () -> store.firstDueKeys(job, limit));
    }

    public CompletableFuture<List<String>> runningKeys(String job) {
        return call("list the running keys of", job, () -> store.runningKeys(job));
    }

    /** Whether the node that has the job's record has stopped answering. Does no I/O. */
    public boolean isSilent(String job) {
        return store.isSilent(job);
    }

    public boolean hasWaves() {
        return store.hasWaves();
    }

    public CompletableFuture<Boolean> isBusy(String name) {
        return call("look at", name, () -> store.isBusy(name));
    }

    public CompletableFuture<LockState> inspect(String name) {
        return call("inspect", name, () -> store.inspect(name));
    }

    CompletableFuture<List<Scope>> claimedScopes(String name) {
        return call("look at", name, () -> store.claimedScopes(name));
    }

    public CompletableFuture<Optional<LockState.Holder>> holder(String name, String digest) {
        return inspect(name)
                .thenApply(lock -> lock.holders().stream()
                        .filter(holder -> holder.digest().equals(digest))
                        .findAny());
    }

    public CompletableFuture<LockNames> lockNames(int limit) {
        return call("list", "locks", () -> store.lockNames(limit));
    }

    public CompletableFuture<Boolean> appendHistory(String job, String entry, int keep) {
        return inessential(() -> store.appendHistory(job, entry, keep));
    }

    public CompletableFuture<Optional<List<String>>> readHistory(String job, int limit) {
        return inessential(() -> store.readHistory(job, limit));
    }

    public CompletableFuture<Optional<String>> peekAtRecord(String name) {
        return inessential(() -> store.readRecord(name));
    }

    public CompletableFuture<LockNames> recordNames(int limit) {
        return inessential(() -> store.recordNames(limit));
    }

    public Optional<String> commandToDelete(String job) {
        return store.commandToDelete(job);
    }

    public CompletableFuture<Boolean> evict(String name, String digest) {
        return call("force-release", name, () -> store.evict(name, digest));
    }

    /** Takes and releases a lock, to find out whether the store can grant one. No lease comes of it, so no meter counts it. */
    public CompletableFuture<?> probe() {
        // One name keeps to one node of a Cluster. If another check has it, "busy" has proved nothing.
        String name = "lockStore:health";
        return probe(name)
                .thenCompose(granted -> granted ? completedFuture(true) : probe(name + ":" + UUID.randomUUID()));
    }

    private CompletableFuture<Boolean> probe(String name) {
        Claim claim =
                new Claim(LockRequest.exclusive(name), timeout.multipliedBy(2).plusSeconds(1), "health check");
        return Futures.afterEither(acquire(claim), (grant, failure) -> {
            if (failure != null) {
                var unused = release(claim);
                return failedFuture(failure);
            }
            return grant.isEmpty() ? completedFuture(false) : release(claim).thenApply(released -> true);
        });
    }

    /** A pause between two calls. It ends early at shutdown, where a plain timer would leave its caller waiting for ever. */
    public CompletableFuture<?> pause(Duration pause) {
        return deadlines
                .cancelAt(time.nanoTime() + pause.toNanos(), new CompletableFuture<>())
                .handle((value, over) -> true);
    }

    public Duration timeout() {
        return timeout;
    }

    @Override
    public void close() {
        expectFailures();
        deadlines.close();
    }

    /** The store is about to close, and a background call that this cuts off is no outage. */
    void expectFailures() {
        outages.silence();
    }

    CompletableFuture<Optional<Grant>> acquire(Claim claim) {
        return granting(claim, call -> acquire(call, claim));
    }

    /**
     * Tries a wave first, and then the lock alone.
     *
     * @param written hears, before the answer, whether the write was made. It hears nothing after a failure, not even if a
     *     repeat gets the lock: others may have had it in between
     */
    CompletableFuture<Optional<Grant>> acquireWith(Claim claim, WaveStore.KeyWrite write, Consumer<Boolean> written) {
        AtomicReference<@Nullable Boolean> known = new AtomicReference<>();
        return granting(claim, call -> {
                    known.set(null);
                    return call.firstFailure != null
                            ? acquire(call, claim)
                            : call.send(inWave(new WaveStore.Move(claim, true, write)))
                                    .thenCompose(done -> {
                                        known.set(done);
                                        return done ? completedFuture(true) : acquire(call, claim);
                                    });
                })
                .thenApply(grant -> {
                    Optional.ofNullable(known.get()).ifPresent(written);
                    return grant;
                });
    }

    /** Whether a wave has made the write and the release. Never fails: the ordinary calls then find out what happened. */
    CompletableFuture<Boolean> releaseWith(Claim claim, WaveStore.KeyWrite write) {
        return inessential(() -> inWave(new WaveStore.Move(claim, false, write)))
                .exceptionally(failure -> false);
    }

    /** On a repeat, the holder in the way may be our own first attempt. */
    private CompletableFuture<Boolean> acquire(Call call, Claim claim) {
        return call.send(store.acquire(claim))
                .thenCompose(granted -> granted || call.firstFailure == null
                        ? completedFuture(granted)
                        : call.send(store.renew(claim)));
    }

    private CompletableFuture<Boolean> inWave(WaveStore.Move move) {
        return waves.computeIfAbsent(
                        move.write().key().job(),
                        job -> new Batcher<>(
                                WaveStore.LARGEST_WAVE,
                                moves -> deadlines.cancelAt(time.nanoTime() + timeout.toNanos(), store.wave(moves))))
                .add(move, () -> false);
    }

    /** Empty while the claim waits. */
    CompletableFuture<Optional<Grant>> queue(Claim claim, Duration patience, Waker waker) {
        return granting(
                claim,
                call -> call.send(store.queue(claim, patience, waker)).thenApply(result -> {
                    if (result == QueueResult.QUEUE_FULL) {
                        throw new LockBusyException("The lock " + quote(claim.name()) + " has " + LockStore.MAX_WAITERS
                                + " waiters, which is the most allowed");
                    }
                    return result == QueueResult.GRANTED;
                }));
    }

    CompletableFuture<OptionalLong> fence(Claim claim) {
        return call("get a fencing token for", claim.name(), () -> store.fence(claim));
    }

    CompletableFuture<?> release(Claim claim) {
        return call("release", claim.name(), () -> store.release(claim));
    }

    CompletableFuture<Boolean> renew(Claim claim) {
        return renewal(claim).withoutRepeat(call -> call.send(store.renew(claim)));
    }

    OptionalInt renewalGroup(Claim claim) {
        return store.renewalGroup(claim);
    }

    CompletableFuture<List<Boolean>> renewTogether(List<Claim> claims) {
        return renewal(claims.get(0)).withoutRepeat(call -> call.send(store.renewTogether(claims)));
    }

    /** At most a quarter of the ttl, which leaves the watchdog time for another attempt. */
    private Call renewal(Claim claim) {
        return new Call(
                "renew",
                claim.name(),
                Duration.ofNanos(Math.min(timeout.toNanos(), claim.ttl().toNanos() / 4)));
    }

    private CompletableFuture<Boolean> write(
            String job, boolean startsRun, Supplier<CompletableFuture<Boolean>> operation) {
        return new Call("write the record of", job, timeout)
                .withOneRepeat(call -> startsRun && call.firstFailure instanceof RefusedException refused
                        ? failedFuture(refused)
                        : call.send(operation.get()));
    }

    private <T> CompletableFuture<T> call(String verb, String name, Supplier<CompletableFuture<T>> operation) {
        return new Call(verb, name, timeout).withOneRepeat(call -> call.send(operation.get()));
    }

    /** An operation that no lock or run depends on. It is not repeated, and neither begins an outage nor ends one. */
    private <T> CompletableFuture<T> inessential(Supplier<CompletableFuture<T>> operation) {
        return deadlines
                .cancelAt(time.nanoTime() + timeout.toNanos(), Futures.catching(operation))
                .exceptionally(failure -> {
                    Throwable root = OutageLog.root(failure);
                    throw new LockStoreException(
                            root instanceof CancellationException
                                    ? "no answer within " + timeout.toMillis() + " ms"
                                    : Objects.requireNonNullElse(root.getMessage(), root.toString()),
                            failure);
                });
    }

    private CompletableFuture<Optional<Grant>> granting(
            Claim claim, Function<Call, CompletableFuture<Boolean>> attempt) {
        return new Call(OutageLog.ACQUIRE, claim.name(), timeout).withOneRepeat(call -> {
            long sentAt = time.nanoTime();
            return attempt.apply(call).thenApply(granted -> {
                if (granted && time.nanoTime() - sentAt > claim.ttl().toNanos() / 2) {
                    throw new CompletionException(
                            new TimeoutException("the grant took more than half of its ttl to arrive"));
                }
                return granted ? Optional.of(new Grant(claim, sentAt, claim.ttl())) : Optional.empty();
            });
        });
    }

    /** One or more operations under one deadline. */
    private final class Call {
        private final String verb;
        private final String name;
        private final Duration limit;
        private final long deadline;
        private final int recoveries = outages.recoveries();
        private volatile @Nullable Throwable firstFailure;

        Call(String verb, String name, Duration limit) {
            this.verb = verb;
            this.name = name;
            this.limit = limit;
            this.deadline = time.nanoTime() + limit.toNanos();
        }

        <T> CompletableFuture<T> send(CompletableFuture<T> operation) {
            return blocks ? deadlines.awaitUntil(deadline, operation) : deadlines.cancelAt(deadline, operation);
        }

        <T> CompletableFuture<T> withoutRepeat(Function<Call, CompletableFuture<T>> attempt) {
            return Futures.catching(() -> attempt.apply(this)).handle(this::report);
        }

        /** A failure that leaves time is tried once more: a connection that has just broken should cost nothing. */
        <T> CompletableFuture<T> withOneRepeat(Function<Call, CompletableFuture<T>> attempt) {
            return Futures.catching(() -> attempt.apply(this))
                    .exceptionallyCompose(failure -> {
                        firstFailure = OutageLog.root(failure);
                        return isOver() || firstFailure instanceof LockBusyException
                                ? failedFuture(failure)
                                : attempt.apply(this);
                    })
                    .handle(this::report);
        }

        private boolean isOver() {
            return time.nanoTime() - deadline >= 0;
        }

        private <T> T report(T value, @Nullable Throwable failure) {
            if (failure == null) {
                outages.answered(verb, name, value);
                return value;
            }
            Throwable cause = Futures.cause(failure);
            if (cause instanceof LockBusyException queueFull) {
                throw queueFull;
            }
            if (cause instanceof CancellationException && isOver()) {
                cause = new TimeoutException("no answer within " + limit.toMillis() + " ms");
            }
            // If the store refused the first attempt, report its error, and not the time-out or broken connection of
            // the repeat.
            throw outages.failed(
                    verb,
                    name,
                    firstFailure instanceof RefusedException refused && !(cause instanceof RefusedException)
                            ? refused
                            : cause,
                    recoveries);
        }
    }
}
