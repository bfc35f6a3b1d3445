package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.record.RecordedRun.Note;
import dev.singleinstance.internal.lease.HeldLease;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/** A run's entry in its record while the method is at work. The run leaves marks and progress there, and finds a stop. */
final class RunWatch {

    /** How often {@link #look} is called. A stop is then noticed within 2 s, even if one read is slow. */
    static final Duration PERIOD = Duration.ofMillis(700);

    private static final long BETWEEN_SAVES_NANOS = Duration.ofSeconds(2).toNanos();

    final Progress progress = new Progress();

    private final RecordAccess records;
    private final HeldLease lease;
    private final RecordedRun entry;
    private final Set<Mark> marks = ConcurrentHashMap.newKeySet();
    private final long betweenListings;
    private volatile Snapshot latest;
    private volatile Optional<String> stoppedBy = Optional.empty();
    private volatile Map<Note, Long> saved = Map.of();
    private volatile long savedAt;
    private volatile CompletableFuture<?> saving = completedFuture(true);

    RunWatch(RecordAccess records, HeldLease lease, Snapshot started) {
        this.records = records;
        this.lease = lease;
        this.entry = started.record().runs().get(0);
        this.latest = started;
        this.savedAt = records.time.nanoTime() - BETWEEN_SAVES_NANOS;
        this.betweenListings = started.id().isJob()
                ? Long.MAX_VALUE
                : BETWEEN_SAVES_NANOS + records.stateOf(started).ttl().toNanos() / 3;
        marks.addAll(entry.marks());
    }

    /** The record as last seen with this run in progress. */
    Snapshot latest() {
        return latest;
    }

    /** Whether the record has this run in progress. */
    boolean isShownBy(JobRecord record) {
        return record.running().filter(entry::isSameAs).isPresent();
    }

    /** The entry with all that this instance knows of the run. */
    RecordedRun entry() {
        RecordedRun own = entry.with(marks).noted(progress.notes());
        return stoppedBy.map(own::stoppedBy).orElse(own);
    }

    /** False if the run had that mark. It is stored by the next {@link #writeMarks}. */
    boolean mark(Mark mark) {
        return marks.add(mark);
    }

    /** With the progress, since a run that a shutdown stops writes no outcome. */
    CompletableFuture<?> writeMarks() {
        return write(record -> withNews(record, marks));
    }

    /** A failure is left to the next look. */
    void look() {
        Snapshot known = latest;
        var unused = records.readText(known.id())
                // A change is read with its job's record, since a shard may have been given a newer tick.
                .thenCompose(text -> text.equals(Optional.ofNullable(known.text()))
                        ? completedFuture(null)
                        : records.read(known.id()).thenAccept(this::see))
                .thenRun(this::saveProgress);
    }

    /** Stops the run if the record says so. */
    void see(Snapshot snapshot) {
        snapshot.record().running().filter(entry::isSameAs).ifPresent(stored -> {
            latest = snapshot;
            if (stored.is(Mark.STOPPED)) {
                stoppedBy = Optional.of(stored.note(Note.STOPPED_BY));
                lease.stop();
            }
        });
    }

    /** A key or a shard is also saved when it has no news, which moves it on in the index: it is not waiting for a worker. */
    private void saveProgress() {
        Map<Note, Long> notes = progress.notes();
        long now = records.time.nanoTime();
        if (saving.isDone()
                && lease.isKept()
                && now - savedAt >= BETWEEN_SAVES_NANOS
                && (!notes.equals(saved) || now - savedAt >= betweenListings)) {
            savedAt = now;
            saving = write(record ->
                            isShownBy(record) ? withNews(record, Set.of()).with(next -> next.revision++) : record)
                    .thenRun(() -> saved = notes);
        }
    }

    /** As of now, so that a write which is repeated never puts older figures in the place of newer ones. */
    private JobRecord withNews(JobRecord record, Set<Mark> newMarks) {
        return record.changed(entry, stored -> stored.with(newMarks).noted(progress.notes()));
    }

    private CompletableFuture<?> write(UnaryOperator<JobRecord> change) {
        return Futures.catching(() -> records.update(latest, state -> change.apply(state.record())))
                .thenAccept(this::see);
    }
}
