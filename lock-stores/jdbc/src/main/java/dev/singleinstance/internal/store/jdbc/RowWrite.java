package dev.singleinstance.internal.store.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.singleinstance.internal.sql.Dialect;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement that changes the one row with a given {@code id}, if a condition holds, and answers whether it did. On
 * PostgreSQL one statement takes many such rows as arrays, and so needs one commit for all. A record that a transaction of the application's has locked counts as changed.
 */
final class RowWrite implements StatementRunner.Kind<List<@Nullable Object>, Boolean> {

    private static final int MOST_ROWS = 200;

    private final String verb;
    private final String first;
    private final String rest;
    private final Session.Hint hint;
    private final boolean isOnLocks;

    /** Which of the values is the id. */
    private final int id;

    private final Map<Dialect, String> forOne = new ConcurrentHashMap<>();
    private volatile @Nullable String forMany;

    private RowWrite(String verb, String first, String rest, Session.Hint hint) {
        this.verb = verb;
        this.first = first;
        this.rest = rest;
        this.hint = hint;
        this.isOnLocks = first.contains(LockRows.TABLE);
        this.id = (int) first.chars().filter(c -> c == '?').count();
    }

    /** Does nothing if the row is there. The id comes first. */
    static RowWrite insert(String table, String columns, String values) {
        return new RowWrite("INSERT", " INTO " + table + " (id, " + columns + ")", "?, " + values, Session.Hint.NONE);
    }

    /** The values are those of the changes, the id, and those of the condition. */
    static RowWrite update(String table, String changes, String condition, Session.Hint hint) {
        return new RowWrite("UPDATE", " " + table + " SET " + changes, " WHERE id = ? AND " + condition, hint);
    }

    /** The values are the id and the version. */
    static RowWrite delete(String table, Session.Hint hint) {
        return new RowWrite("DELETE", " FROM " + table, " WHERE id = ? AND version = ?", hint);
    }

    CompletableFuture<Boolean> send(StatementRunner database, BooleanSupplier abandoned, @Nullable Object... values) {
        return database.call(this, Arrays.asList(values), abandoned);
    }

    @Override
    public boolean isOnLocks() {
        return isOnLocks;
    }

    @Override
    public int capacity(Dialect dialect) {
        // A record's insert can wait for a transaction of the application's, and must not make others wait too.
        return dialect == Dialect.POSTGRESQL && (isOnLocks || !isInsert()) ? MOST_ROWS : 1;
    }

    @Override
    public ByteBuffer keyOf(List<@Nullable Object> values) {
        return ByteBuffer.wrap((byte[]) requireNonNull(values.get(id)));
    }

    @Override
    public List<Boolean> run(Session session, List<List<@Nullable Object>> rows) throws SQLException {
        boolean skipsLocked = !isOnLocks && !isInsert();
        if (skipsLocked
                && session.dialect != Dialect.POSTGRESQL
                && !RecordRows.isFree(session, keyOf(rows.get(0)).array())) {
            return List.of(false);
        }
        if (rows.size() == 1 && !(skipsLocked && session.dialect == Dialect.POSTGRESQL)) {
            return List.of(session.update(
                    hint,
                    forOne.computeIfAbsent(session.dialect, this::sqlForOne),
                    rows.get(0).toArray()));
        }
        // All instances lock rows in one order, so that two statements do not wait for each other.
        List<List<@Nullable Object>> sorted = rows.stream()
                .sorted(Comparator.comparing(row -> keyOf(row).array(), Arrays::compareUnsigned))
                .toList();
        List<Object> arrays = new ArrayList<>();
        for (int i = 0; i < rows.get(0).size(); i++) {
            int column = i;
            Stream<@Nullable Object> values = sorted.stream().map(row -> row.get(column));
            arrays.add(
                    rows.get(0).get(i) instanceof byte[] ? values.toArray(byte[][]::new) : values.toArray(Long[]::new));
        }
        String sql = forMany != null ? forMany : sqlForMany(arrays.size());
        forMany = sql;
        if (!isInsert()) {
            arrays.add(arrays.get(id));
        }
        Set<ByteBuffer> changed =
                new HashSet<>(session.query(hint, sql, row -> ByteBuffer.wrap(row.getBytes(1)), arrays.toArray()));
        return rows.stream().map(row -> changed.contains(keyOf(row))).toList();
    }

    private boolean isInsert() {
        return verb.equals("INSERT");
    }

    /** MariaDB's driver would log each duplicate. No value can be out of range, so IGNORE passes over nothing else. */
    private String sqlForOne(Dialect dialect) {
        return isInsert()
                ? verb + (dialect == Dialect.MYSQL ? " IGNORE" : "") + first + " VALUES (" + rest + ")"
                        + dialect.unlessPresent
                : verb + first + rest;
    }

    /** Each {@code ?} becomes a column of the table that the arrays make. */
    private String sqlForMany(int values) {
        String arrays = "unnest(" + String.join(", ", Collections.nCopies(values, "?")) + ") AS given"
                + IntStream.range(0, values).mapToObj(i -> "v" + i).collect(joining(", ", " (", ")"));
        String head = verb + numbered(first, 0);
        String tail = numbered(rest, id);
        return (isInsert()
                        ? head + " SELECT " + tail + " FROM " + arrays + Dialect.POSTGRESQL.unlessPresent
                        : head + (verb.equals("DELETE") ? " USING " : " FROM ") + arrays + tail + " AND id = ANY ("
                                + (isOnLocks
                                        ? "?"
                                        : "ARRAY(SELECT id FROM " + RecordRows.TABLE
                                                + " WHERE id = ANY (?) FOR NO KEY UPDATE SKIP LOCKED)")
                                + ")")
                + " RETURNING id";
    }

    private static String numbered(String sql, int from) {
        AtomicInteger next = new AtomicInteger(from);
        return Pattern.compile("\\?").matcher(sql).replaceAll(mark -> "v" + next.getAndIncrement());
    }
}
