package dev.singleinstance.internal.store.jdbc;

import static java.util.stream.Collectors.joining;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.sql.SchemaMode;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.Ledger;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.LockedKeys;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.Waker;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The store's operations on a SQL database. */
public final class JdbcStore implements LockStore {

    private static final long SWEEP_NANOS = Duration.ofMinutes(1).toNanos();

    private final ColumnEncoding columns;
    private final StatementRunner database;
    private final LockRows lockRows;
    private final LockProtocol locks;
    private final RecordRows records;
    private final HistoryRows histories;
    private final Duration timeout;
    private final Timekeeper time;

    /** One at a time, or they would race each other for the counter. */
    private final TaskQueue fences;

    private final AtomicLong sweepAt;
    private volatile @Nullable String home;

    /** The connections must be the store's own to keep. It opens the first one when it is first used. */
    public JdbcStore(
            Callable<Connection> connections, String keyPrefix, SchemaMode mode, Duration timeout, Timekeeper time) {
        this.timeout = timeout;
        this.time = time;
        this.columns = new ColumnEncoding(keyPrefix);
        this.database = new StatementRunner(new SessionPool(connections, mode, timeout, time), timeout, time);
        this.lockRows = new LockRows(database, columns);
        this.locks = new LockProtocol(lockRows, time);
        this.records = new RecordRows(database, columns, time);
        this.histories = new HistoryRows(database, columns);
        this.fences = new TaskQueue(time::offload, Integer.MAX_VALUE, "requests for fencing tokens");
        this.sweepAt = new AtomicLong(time.nanoTime());
    }

    /**
     * Connects, and creates the tables if the mode says so. A database that cannot be reached is left to the first operation.
     *
     * @throws SetupException if the database is of an unknown kind, or a table is missing
     */
    public void verify() {
        Throwable failure = database.run(new StatementRunner.Tasks(), () -> false, session -> true)
                .handle((done, thrown) -> thrown)
                .join();
        if (failure instanceof SetupException mistake) {
            throw mistake;
        }
    }

    /** Empty if the connection is set to another schema than the store's, as a tenant's may be. */
    public Optional<LockedKeys> keysIn(Connection connection, Function<SQLException, RuntimeException> failures)
            throws SQLException {
        if (home == null) {
            home = Futures.await(database.run(
                            new StatementRunner.Tasks(), () -> false, session -> placeOf(session.connection))
                    .exceptionally(failure -> {
                        throw new LockStoreException(
                                "Could not reach the lock store's tables: "
                                        + Futures.cause(failure).getMessage(),
                                failure);
                    }));
        }
        return placeOf(connection).equals(home)
                ? Optional.of(new KeysInTransaction(connection, database.dialect(), columns, failures))
                : Optional.empty();
    }

    private static String placeOf(Connection connection) throws SQLException {
        return connection.getCatalog() + "." + connection.getSchema();
    }

    @Override
    public CompletableFuture<Boolean> acquire(Claim claim) {
        return operation(result -> locks.acquire(result, claim));
    }

    @Override
    public CompletableFuture<QueueResult> queue(Claim claim, Duration patience, Waker waker) {
        return operation(result -> locks.queue(result, claim, patience, waker));
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return operation(result -> locks.renew(result, claim));
    }

    @Override
    public CompletableFuture<Boolean> release(Claim claim) {
        return operation(result -> locks.release(result, claim));
    }

    /**
     * Takes the number first, and then checks the claim. If it still holds, no later holder can have a lower number.
     */
    @Override
    public CompletableFuture<OptionalLong> fence(Claim claim) {
        return operation(result ->
                fences.submit(() -> records.nextFence(result::isDone).whenComplete((number, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(Futures.cause(failure));
                    } else {
                        locks.onLedger(
                                result,
                                claim.name(),
                                ledger -> ledger.holds(claim.token()) ? OptionalLong.of(number) : OptionalLong.empty());
                    }
                })));
    }

    @Override
    public CompletableFuture<Boolean> isBusy(String name) {
        return operation(result -> locks.onLedger(result, name, ledger -> !ledger.isEmpty()));
    }

    @Override
    public CompletableFuture<LockState> inspect(String name) {
        return operation(result -> locks.onLedger(result, name, Ledger::state));
    }

    @Override
    public CompletableFuture<Boolean> evict(String name, String digest) {
        return operation(result -> locks.onLedger(result, name, ledger -> ledger.evict(digest)));
    }

    @Override
    public CompletableFuture<LockNames> lockNames(int limit) {
        return statements(abandoned -> lockRows.names(limit, abandoned));
    }

    @Override
    public CompletableFuture<Optional<String>> readRecord(String job) {
        return statements(abandoned -> records.read(job, abandoned));
    }

    @Override
    public CompletableFuture<Boolean> writeRecord(
            String job, @Nullable String expected, String next, boolean startsRun) {
        return statements(abandoned -> records.write(job, expected, next, abandoned));
    }

    @Override
    public CompletableFuture<Boolean> writeMember(
            JobId member, @Nullable String expected, String next, Listing listing, boolean startsRun) {
        return statements(abandoned -> records.write(member, expected, next, listing, abandoned));
    }

    @Override
    public CompletableFuture<Boolean> deleteMember(JobId member, String expected) {
        return statements(abandoned -> records.delete(member, expected, abandoned));
    }

    @Override
    public CompletableFuture<Due> takeDue(String job, JobId.Kind kind, Instant now, int limit, Instant until) {
        return statements(
                abandoned -> records.takeDue(job, kind, now.toEpochMilli(), limit, until.toEpochMilli(), abandoned));
    }

    @Override
    public CompletableFuture<List<String>> listKeys(String job, boolean failing, String from, int limit) {
        return statements(
                abandoned -> records.list(columns.listOf(job, JobId.Kind.KEY), failing, from, limit, abandoned));
    }

    @Override
    public CompletableFuture<LockNames> recordNames(int limit) {
        return statements(abandoned -> records.list(columns.fleet(), false, "", limit + 1, abandoned)
                .thenApply(names -> new LockNames(Set.copyOf(names), names.size() <= limit)));
    }

    @Override
    public CompletableFuture<Boolean> appendHistory(String job, String entry, int keep) {
        return statements(abandoned -> histories.append(job, entry, keep, abandoned));
    }

    @Override
    public CompletableFuture<Optional<List<String>>> readHistory(String job, int limit) {
        return statements(abandoned -> histories.read(job, limit, abandoned));
    }

    /** SQL, not a shell command. It deletes the job's keys and shards too. */
    @Override
    public Optional<String> commandToDelete(String job) {
        String id = database.dialect().literal(columns.id(job));
        String lists = Stream.of(JobId.Kind.KEY, JobId.Kind.SHARD)
                .map(kind -> database.dialect().literal(columns.listOf(job, kind)))
                .collect(joining(", "));
        return Optional.of("DELETE FROM " + RecordRows.TABLE + " WHERE id = " + id + " OR list_id IN (" + lists
                + "); DELETE FROM " + HistoryRows.TABLE + " WHERE record_id = " + id + ";");
    }

    @Override
    public boolean isSilent(String job) {
        return database.silence.isSilent();
    }

    @Override
    public void disconnect() {
        database.disconnect(false, timeout);
    }

    @Override
    public void close() {
        database.disconnect(true, timeout);
    }

    private <T> CompletableFuture<T> statements(Function<BooleanSupplier, CompletableFuture<T>> send) {
        return operation(result -> {
            var unused = send.apply(result::isDone).whenComplete((answer, failure) -> {
                if (failure == null) {
                    result.complete(answer);
                } else {
                    result.completeExceptionally(Futures.cause(failure));
                }
            });
        });
    }

    /** Once the caller has cancelled the result, the operation sends no further statement. */
    private <T> CompletableFuture<T> operation(Consumer<CompletableFuture<T>> start) {
        CompletableFuture<T> result = new CompletableFuture<>();
        long sentAt = System.nanoTime();
        var unused = result.whenComplete((answer, failure) -> {
            if (result.isCancelled()) {
                database.silence.gaveUpInSilence(sentAt);
            }
        });
        start.accept(result);
        long now = time.nanoTime();
        long due = sweepAt.get();
        if (now - due >= 0 && sweepAt.compareAndSet(due, now + SWEEP_NANOS)) {
            var unusedSweep = lockRows.sweep(() -> time.nanoTime() - now > SWEEP_NANOS);
        }
        return result;
    }
}
