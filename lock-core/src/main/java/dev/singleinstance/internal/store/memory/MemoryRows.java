package dev.singleinstance.internal.store.memory;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.spi.RowStore;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rows in maps. */
final class MemoryRows implements RowStore {

    private static final Comparator<RecordRow> BY_DUE = Comparator.comparing(RecordRow::list)
            .thenComparing(row -> requireNonNull(row.due()))
            .thenComparing(RecordRow::name);

    private static final Comparator<RecordRow> BY_NAME = Comparator.comparing(RecordRow::list)
            .thenComparing(row -> row.name().getBytes(StandardCharsets.UTF_8), Arrays::compareUnsigned);

    private record Lock(LockRow row, long expires) {}

    private final Map<String, Lock> locks = new HashMap<>();
    private final Map<String, RecordRow> records = new HashMap<>();
    private final Map<String, Deque<String>> histories = new HashMap<>();
    private final NavigableSet<RecordRow> due = new TreeSet<>(BY_DUE);
    private final NavigableSet<RecordRow> scheduled = new TreeSet<>(BY_NAME);
    private final NavigableSet<RecordRow> failing = new TreeSet<>(BY_NAME);
    private final Timekeeper time;

    /** The clock starts at the wall's time, so that a table that outlives the context goes on accepting fencing tokens. */
    private final long startMicros;

    private final long startNanos;

    MemoryRows(Timekeeper time) {
        this.time = time;
        this.startMicros = ChronoUnit.MICROS.between(Instant.EPOCH, time.now());
        this.startNanos = time.nanoTime();
    }

    @Override
    public void prepare(Duration timeout) {}

    @Override
    public synchronized LockReading readLock(String id) {
        Lock lock = locks.get(id);
        return lock == null
                ? LockReading.absent(now())
                : new LockReading(now(), lock.row.version(), lock.row.ledger(), lock.expires);
    }

    @Override
    public synchronized boolean writeLock(LockRow row, @Nullable Long expectedVersion, long keepMicros) {
        boolean matches = hasVersion(row.id(), expectedVersion);
        if (matches) {
            locks.put(row.id(), new Lock(row, now() + keepMicros));
        }
        return matches;
    }

    @Override
    public synchronized boolean deleteLock(String id, long expectedVersion) {
        return hasVersion(id, expectedVersion) && locks.remove(id) != null;
    }

    @Override
    public synchronized boolean deleteExpiredLocks() {
        return locks.values().removeIf(lock -> lock.expires < now());
    }

    @Override
    public synchronized List<String> scanLocks(String fleet, int limit) {
        return locks.values().stream()
                .filter(lock -> lock.expires > now())
                .map(lock -> lock.row.name())
                .limit(limit)
                .toList();
    }

    @Override
    public synchronized Optional<String> readRecord(String id) {
        return Optional.ofNullable(records.get(id)).map(RecordRow::text);
    }

    @Override
    public synchronized boolean writeRecord(RecordRow row, @Nullable String expectedText) {
        boolean matches = readRecord(row.id()).equals(Optional.ofNullable(expectedText));
        if (matches) {
            // In this order, running out of memory half-way leaves no record out of an index.
            indexesOf(row).forEach(index -> index.add(row));
            Optional.ofNullable(records.put(row.id(), row)).ifPresent(this::unlist);
        }
        return matches;
    }

    @Override
    public synchronized boolean deleteRecord(String id, String expectedText) {
        boolean matches = readRecord(id).equals(Optional.of(expectedText));
        if (matches) {
            unlist(requireNonNull(records.remove(id)));
            histories.remove(id);
        }
        return matches;
    }

    @Override
    public synchronized List<DueRow> scanDue(String list, int skip, int limit) {
        return scan(due, list, "")
                .skip(skip)
                .limit(limit)
                .map(row -> new DueRow(row.id(), row.name(), row.text(), requireNonNull(row.due())))
                .toList();
    }

    @Override
    public synchronized boolean postpone(DueRow seen, long until) {
        RecordRow row = records.get(seen.id());
        return row != null
                && Objects.equals(row.due(), seen.due())
                && writeRecord(
                        new RecordRow(
                                row.id(), row.list(), row.name(), row.text(), until, row.scheduled(), row.failing()),
                        seen.text());
    }

    @Override
    public synchronized List<String> scanNames(String list, boolean failingOnes, String from, int limit) {
        return scan(failingOnes ? failing : scheduled, list, from)
                .limit(limit)
                .map(RecordRow::name)
                .toList();
    }

    @Override
    public synchronized void appendHistory(String id, boolean needsRecord, String entry, int keep) {
        if (!needsRecord || records.containsKey(id)) {
            Deque<String> entries = histories.computeIfAbsent(id, first -> new ArrayDeque<>());
            entries.addFirst(entry);
            while (entries.size() > keep) {
                entries.removeLast();
            }
        }
    }

    @Override
    public synchronized List<String> readHistory(String id, int limit) {
        return histories.getOrDefault(id, new ArrayDeque<>()).stream()
                .limit(limit)
                .toList();
    }

    synchronized Runnable snapshot() {
        List<RecordRow> kept = List.copyOf(records.values());
        return () -> restore(kept);
    }

    private synchronized void restore(List<RecordRow> kept) {
        List.copyOf(records.values()).forEach(row -> deleteRecord(row.id(), row.text()));
        kept.forEach(row -> writeRecord(row, null));
    }

    private long now() {
        return startMicros + (time.nanoTime() - startNanos) / 1000;
    }

    private boolean hasVersion(String id, @Nullable Long version) {
        Lock lock = locks.get(id);
        return Objects.equals(lock == null ? null : lock.row.version(), version);
    }

    private Stream<NavigableSet<RecordRow>> indexesOf(RecordRow row) {
        return Stream.<@Nullable NavigableSet<RecordRow>>of(
                        row.due() != null ? due : null,
                        row.scheduled() ? scheduled : null,
                        row.failing() ? failing : null)
                .filter(Objects::nonNull);
    }

    private void unlist(RecordRow row) {
        indexesOf(row).filter(index -> !isCurrent(index, row)).forEach(index -> index.remove(row));
    }

    /** Whether the record that has this entry's id belongs at its place in the index. */
    private boolean isCurrent(NavigableSet<RecordRow> index, RecordRow entry) {
        RecordRow row = records.get(entry.id());
        boolean listed = row != null && indexesOf(row).anyMatch(own -> isSame(own, index));
        return listed && requireNonNull(index.comparator()).compare(requireNonNull(row), entry) == 0;
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean isSame(Object one, Object other) {
        return one == other;
    }

    /** Not a view's own stream, which counts the whole view first. */
    private Stream<RecordRow> scan(NavigableSet<RecordRow> index, String list, String from) {
        return Stream.iterate(
                        index.ceiling(new RecordRow("", list, from, "", Long.MIN_VALUE, false, false)),
                        row -> row != null && row.list().equals(list),
                        index::higher)
                .filter(entry -> isCurrent(index, entry))
                .map(entry -> requireNonNull(records.get(entry.id())));
    }
}
