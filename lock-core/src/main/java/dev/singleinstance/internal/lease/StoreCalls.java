package dev.singleinstance.internal.lease;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore;
import dev.singleinstance.internal.store.RefusedException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Puts a deadline on every operation of the store, and turns every failure into a {@link LockStoreException}. No method blocks
 * or throws. A future completes on the store's I/O thread or the watchdog's, so what follows it must not block either.
 */
public final class StoreCalls implements AutoCloseable {
    private final LockStore store;
    private final StoreCall.Terms terms;
    final LockCalls locks;

    public StoreCalls(LockStore store, Timekeeper time, Duration timeout) {
        this.store = store;
        this.terms = new StoreCall.Terms(time, timeout, new OutageLog(time), new DeadlineTimer(time), false);
        this.locks = new LockCalls(store, terms);
    }

    public CompletableFuture<Optional<String>> readRecord(String job) {
        return terms.call("read the record of", job, () -> store.readRecord(job));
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
        return terms.call("look for due keys or shards of", job, () -> store.takeDue(job, kind, now, limit, until));
    }

    public CompletableFuture<List<String>> listKeys(String job, boolean failing, String from, int limit) {
        return terms.call("list the keys of", job, () -> store.listKeys(job, failing, from, limit));
    }

    public CompletableFuture<List<String>> firstDueKeys(String job, int limit) {
        return terms.call("list the due keys of", job, () -> store.firstDueKeys(job, limit));
    }

    public CompletableFuture<List<String>> runningKeys(String job) {
        return terms.call("list the running keys of", job, () -> store.runningKeys(job));
    }

    /** Whether the node that has the job's record has stopped answering. Does no I/O. */
    public boolean isSilent(String job) {
        return store.isSilent(job);
    }

    public boolean hasWaves() {
        return store.hasWaves();
    }

    public CompletableFuture<LockState> inspect(String name) {
        return terms.call("inspect", name, () -> store.inspect(name));
    }

    public CompletableFuture<Optional<LockState.Holder>> holder(String name, String digest) {
        return inspect(name)
                .thenApply(lock -> lock.holders().stream()
                        .filter(holder -> holder.digest().equals(digest))
                        .findAny());
    }

    public CompletableFuture<LockNames> lockNames(int limit) {
        return terms.call("list", "locks", () -> store.lockNames(limit));
    }

    public CompletableFuture<Boolean> appendHistory(String job, String entry, int keep) {
        return terms.inessential(() -> store.appendHistory(job, entry, keep));
    }

    public CompletableFuture<Optional<List<String>>> readHistory(String job, int limit) {
        return terms.inessential(() -> store.readHistory(job, limit));
    }

    public CompletableFuture<Optional<String>> peekAtRecord(String name) {
        return terms.inessential(() -> store.readRecord(name));
    }

    public CompletableFuture<LockNames> recordNames(int limit) {
        return terms.inessential(() -> store.recordNames(limit));
    }

    public Optional<String> commandToDelete(String job) {
        return store.commandToDelete(job);
    }

    public CompletableFuture<Boolean> evict(String name, String digest) {
        return terms.call("force-release", name, () -> store.evict(name, digest));
    }

    public CompletableFuture<Boolean> isBusy(String name) {
        return locks.isBusy(name);
    }

    /** Takes and releases a lock, to find out whether the store can grant one. No lease comes of it, so no meter counts it. */
    public CompletableFuture<?> probe() {
        return locks.probe();
    }

    /** A pause between two calls. It ends early at shutdown, where a plain timer would leave its caller waiting for ever. */
    public CompletableFuture<?> pause(Duration pause) {
        return terms.within(pause, new CompletableFuture<>()).handle((value, over) -> true);
    }

    public Duration timeout() {
        return terms.timeout();
    }

    /** Cancels a chain of calls that has not ended by then, so that no thread waits for it for ever. */
    public <T> CompletableFuture<T> within(Duration limit, CompletableFuture<T> calls) {
        return terms.within(limit, calls);
    }

    @Override
    public void close() {
        expectFailures();
        terms.deadlines().close();
    }

    /** The store is about to close, and a background call that this cuts off is no outage. */
    void expectFailures() {
        terms.outages().silence();
    }

    private CompletableFuture<Boolean> write(
            String job, boolean startsRun, Supplier<CompletableFuture<Boolean>> operation) {
        return new StoreCall(terms, "write the record of", job)
                .withOneRepeat(call -> startsRun && call.firstFailure() instanceof RefusedException refused
                        ? failedFuture(refused)
                        : call.send(operation.get()));
    }
}
