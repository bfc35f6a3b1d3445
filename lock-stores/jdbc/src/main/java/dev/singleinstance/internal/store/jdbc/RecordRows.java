package dev.singleinstance.internal.store.jdbc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The statements on the table of records. Its columns beside a record's text are the indexes of keys and shards. */
final class RecordRows {

    static final String TABLE = "single_instance_record";

    /** A job's record is never due, and is listed as keys are. */
    private static final MemberStore.Listing OF_A_JOB = new MemberStore.Listing(Optional.empty(), true, false);

    private static final Duration LONGEST_PAUSE = Duration.ofMillis(128);

    private record Candidate(String name, RowRead.Row row) {}

    private final RowRead read = new RowRead(TABLE, "content", "due");
    private final RowWrite insert =
            RowWrite.insert(TABLE, "version, list_id, name, content, due, scheduled, failing", "?, ?, ?, ?, ?, ?, ?");
    private final RowWrite update = RowWrite.update(
            TABLE,
            "version = ?, content = ?, due = ?, scheduled = ?, failing = ?",
            "version = ?",
            Session.Hint.BY_INDEX);
    private final RowWrite delete = RowWrite.delete(TABLE, Session.Hint.BY_INDEX);

    /** If a crash undoes this, the member is only due again sooner. COALESCE keeps PostgreSQL from reading the whole index of due times. */
    private final RowWrite postpone =
            RowWrite.update(TABLE, "due = ?", "version = ? AND COALESCE(due, -1) = ?", Session.Hint.NOT_DURABLE);

    private final StatementRunner.Tasks searches = new StatementRunner.Tasks();
    private final StatementRunner database;
    private final ColumnEncoding columns;
    private final Timekeeper time;

    RecordRows(StatementRunner database, ColumnEncoding columns, Timekeeper time) {
        this.time = time;
        this.database = database;
        this.columns = columns;
    }

    /** Whether the record exists, and no transaction has it locked. */
    static boolean isFree(Session session, byte[] id) throws SQLException {
        return !session.query(
                        Session.Hint.NONE,
                        "SELECT 1 FROM " + TABLE + " WHERE id = ? FOR UPDATE SKIP LOCKED",
                        row -> true,
                        (Object) id)
                .isEmpty();
    }

    CompletableFuture<Optional<String>> read(String name, BooleanSupplier abandoned) {
        return database.call(read, columns.id(name), abandoned)
                .thenApply(answer -> answer.row().map(RowRead.Row::content));
    }

    CompletableFuture<Boolean> write(String job, @Nullable String expected, String next, BooleanSupplier abandoned) {
        return write(columns.id(job), columns::fleet, job, expected, next, OF_A_JOB, abandoned);
    }

    CompletableFuture<Boolean> write(
            JobId member,
            @Nullable String expected,
            String next,
            MemberStore.Listing listing,
            BooleanSupplier abandoned) {
        return write(
                columns.id(member.name()),
                () -> columns.listOf(member.job(), member.kind()),
                member.member(),
                expected,
                next,
                listing,
                abandoned);
    }

    CompletableFuture<Boolean> delete(JobId member, String expected, BooleanSupplier abandoned) {
        byte[] id = columns.id(member.name());
        return ifItHas(id, expected, abandoned, version -> delete.send(database, abandoned, id, version));
    }

    private CompletableFuture<Boolean> ifItHas(
            byte[] id, String expected, BooleanSupplier abandoned, LongFunction<CompletableFuture<Boolean>> change) {
        return ifItHas(id, expected, ColumnEncoding.versionOf(expected), Duration.ofMillis(1), abandoned, change);
    }

    /** A row that has the text can still refuse: while it is locked, or if a hand has edited the text and not the version. */
    private CompletableFuture<Boolean> ifItHas(
            byte[] id,
            String expected,
            long version,
            Duration pause,
            BooleanSupplier abandoned,
            LongFunction<CompletableFuture<Boolean>> change) {
        return change.apply(version)
                .thenCompose(changed -> changed || pause.compareTo(LONGEST_PAUSE) > 0
                        ? completedFuture(changed)
                        : database.call(read, id, abandoned)
                                .thenCompose(answer -> answer.row()
                                        .filter(row -> row.content().equals(expected))
                                        .map(row -> Futures.after(pause, time)
                                                .thenCompose(over -> ifItHas(
                                                        id,
                                                        expected,
                                                        row.version(),
                                                        pause.multipliedBy(2),
                                                        abandoned,
                                                        change)))
                                        .orElseGet(() -> completedFuture(false))));
    }

    /**
     * Reads the members that are due first, and tries to postpone each with a conditional update. Those that it postpones
     * before any peer does are taken. No row is locked in between.
     */
    CompletableFuture<MemberStore.Due> takeDue(
            String job, JobId.Kind kind, long now, int limit, long until, BooleanSupplier abandoned) {
        return takeDue(job, kind, now, limit, until, 0, abandoned);
    }

    /** Those that it could not postpone, and that are still first, are locked by a transaction. So it tries the next. */
    private CompletableFuture<MemberStore.Due> takeDue(
            String job, JobId.Kind kind, long now, int limit, long until, int passedOver, BooleanSupplier abandoned) {
        return database.run(
                        searches,
                        abandoned,
                        session -> session.query(
                                Session.Hint.BY_INDEX,
                                "SELECT name, version, content, due FROM " + TABLE
                                        + " WHERE list_id = ? AND due IS NOT NULL ORDER BY list_id, due LIMIT ? OFFSET ?",
                                row -> new Candidate(
                                        ColumnEncoding.text(row.getBytes(1)),
                                        new RowRead.Row(
                                                row.getLong(2), ColumnEncoding.text(row.getBytes(3)), row.getLong(4))),
                                columns.listOf(job, kind),
                                limit + 1L,
                                (long) passedOver))
                .thenCompose(first -> {
                    List<Candidate> due = first.stream()
                            .limit(limit)
                            .takeWhile(candidate -> candidate.row.time() <= now)
                            .toList();
                    Optional<Instant> next = Stream.concat(
                                    first.stream().skip(due.size()).map(candidate -> candidate.row.time()),
                                    due.stream().map(candidate -> until))
                            .min(Comparator.naturalOrder())
                            .map(Instant::ofEpochMilli);
                    return Futures.all(
                                    due.stream()
                                            .map(candidate -> postpone.send(
                                                    database,
                                                    abandoned,
                                                    until,
                                                    columns.id(new JobId(job, kind, candidate.name).name()),
                                                    candidate.row.version(),
                                                    candidate.row.time()))
                                            .toList(),
                                    won -> IntStream.range(0, due.size())
                                            .filter(won::get)
                                            .mapToObj(due::get)
                                            .toList())
                            .thenCompose(won -> {
                                if (won.isEmpty() && !due.isEmpty()) {
                                    return takeDue(job, kind, now, limit, until, passedOver + due.size(), abandoned)
                                            .thenApply(later -> later.next().isEmpty()
                                                    ? new MemberStore.Due(
                                                            later.records(), Optional.of(Instant.ofEpochMilli(until)))
                                                    : later);
                                }
                                Map<String, String> taken = new LinkedHashMap<>();
                                won.forEach(candidate -> taken.put(candidate.name, candidate.row.content()));
                                return completedFuture(new MemberStore.Due(taken, next));
                            });
                });
    }

    /** Ordered by all columns of the index, or H2 would sort the whole list. */
    CompletableFuture<List<String>> list(
            byte[] listId, boolean failing, String from, int limit, BooleanSupplier abandoned) {
        String flag = failing ? "failing" : "scheduled";
        return database.run(
                searches,
                abandoned,
                session -> session.query(
                        Session.Hint.BY_INDEX,
                        "SELECT name FROM " + TABLE + " WHERE list_id = ? AND " + flag
                                + " = 1 AND name >= ? ORDER BY list_id, " + flag + ", name LIMIT ?",
                        row -> ColumnEncoding.text(row.getBytes(1)),
                        listId,
                        ColumnEncoding.bytes(from),
                        (long) limit));
    }

    /** Above every number given out before, and the clock's if that is higher, so that it goes on from another store's. */
    CompletableFuture<Long> nextFence(BooleanSupplier abandoned) {
        byte[] id = columns.fleet();
        return database.call(read, id, abandoned).thenCompose(answer -> {
            Optional<String> last = answer.row().map(RowRead.Row::content);
            long next = Math.max(last.map(Long::parseLong).orElse(0L) + 1, answer.now());
            return write(
                            id,
                            () -> id,
                            "",
                            last.orElse(null),
                            Long.toString(next),
                            new MemberStore.Listing(Optional.empty(), false, false),
                            abandoned)
                    .thenCompose(written -> written ? completedFuture(next) : nextFence(abandoned));
        });
    }

    private CompletableFuture<Boolean> write(
            byte[] id,
            Supplier<byte[]> listId,
            String name,
            @Nullable String expected,
            String next,
            MemberStore.Listing listing,
            BooleanSupplier abandoned) {
        Long due = listing.due().map(Instant::toEpochMilli).orElse(null);
        long scheduled = listing.scheduled() ? 1 : 0;
        long failing = listing.failing() ? 1 : 0;
        long version = ColumnEncoding.versionOf(next);
        return expected == null
                ? insert.send(
                        database,
                        abandoned,
                        id,
                        version,
                        listId.get(),
                        ColumnEncoding.bytes(name),
                        ColumnEncoding.bytes(next),
                        due,
                        scheduled,
                        failing)
                : ifItHas(
                        id,
                        expected,
                        abandoned,
                        old -> update.send(
                                database,
                                abandoned,
                                version,
                                ColumnEncoding.bytes(next),
                                due,
                                scheduled,
                                failing,
                                id,
                                old));
    }
}
