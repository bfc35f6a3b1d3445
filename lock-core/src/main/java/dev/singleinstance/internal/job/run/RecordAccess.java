package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.rules.Diagnosis;
import dev.singleinstance.internal.job.rules.FleetSettings;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.JobId;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the records of jobs, keys and shards. A record that cannot be read fails with
 * {@link IllegalStateException}, and is never overwritten.
 */
final class RecordAccess {

    /** Rivals can win many times in a row. A record that has not changed refuses a write only while a transaction holds it. */
    private static final int MOST_CONFLICTS = 1000;

    private static final int COST_OF_A_REFUSAL = 125;

    final StoreCalls calls;
    final Timekeeper time;
    final FleetSettings fleet;
    final JobRegistry registry;
    final Reporter reporter;

    /** See {@link Futures#overdueAfter}. */
    final Duration overdue;

    final JobOwnership ownership;
    final OwnRecentRuns ownRuns = new OwnRecentRuns();
    final BiConsumer<JobId, Instant> onDue;
    private final Executor ruleThreads;

    /** @param onDue hears when a key or a shard that has just been written is due, or a job whose record is lost */
    RecordAccess(
            StoreCalls calls,
            Timekeeper time,
            FleetSettings fleet,
            JobRegistry registry,
            Reporter reporter,
            BiConsumer<JobId, Instant> onDue) {
        this.calls = calls;
        this.time = time;
        this.fleet = fleet;
        this.registry = registry;
        this.reporter = reporter;
        this.onDue = onDue;
        this.overdue = Futures.overdueAfter(calls.timeout());
        this.ownership = new JobOwnership(fleet, reporter);
        this.ruleThreads = new TaskQueue(
                time::offload, Runtime.getRuntime().availableProcessors(), Integer.MAX_VALUE, "answers of the store");
    }

    /** Takes a store's answer off its I/O thread, which renewals need, before anything is parsed or decided. */
    <T> CompletableFuture<T> offIoThread(CompletableFuture<T> answer) {
        return answer.isDone()
                ? answer
                : answer.whenCompleteAsync((value, failure) -> {}, ruleThreads)
                        // If no thread can be had, a grant must still reach the one who releases it.
                        .exceptionallyCompose(failure -> answer);
    }

    boolean isLongOverdue(long beganAt) {
        return time.nanoTime() - beganAt > overdue.toNanos();
    }

    JobState stateOf(Snapshot snapshot) {
        return stateOf(snapshot.id(), snapshot.record(), snapshot.parent());
    }

    JobState stateOf(JobId id, JobRecord record, @Nullable JobRecord parent) {
        Job job = registry.jobOf(id);
        return JobState.of(id, job.settings(), fleet, job.triggers(), record, parent, time.now());
    }

    Diagnosis diagnose(Snapshot snapshot) {
        return Diagnosis.of(stateOf(snapshot), registry.jobOf(snapshot.id()).triggers());
    }

    /**
     * For a key or a shard it then reads the job's record too. In that order, the job's record cannot be older than the
     * tick that a shard's record names.
     */
    CompletableFuture<Snapshot> read(JobId id) {
        long sentAt = time.nanoTime();
        return readText(id)
                .thenCompose(text -> id.isJob()
                        ? completedFuture(decode(id, text, null, sentAt))
                        : read(id.parent()).thenApply(job -> decode(id, text, job.record(), sentAt)));
    }

    CompletableFuture<Optional<String>> readText(JobId id) {
        return offIoThread(calls.readRecord(id.name()));
    }

    Snapshot decode(JobId id, Optional<String> text, @Nullable JobRecord parent, long readAt) {
        try {
            JobRecord stored = text.map(RecordCodec::decode).orElse(JobRecord.EMPTY);
            JobRecord record = ownRuns.addTo(id, stored, time.now(), fleet.maxClockSkew());
            return seen(new Snapshot(id, text.orElse(null), record, !record.equals(stored), parent, readAt));
        } catch (IllegalArgumentException | DateTimeException e) {
            if (id.isJob()) {
                registry.statusOf(id).sawUnreadable();
            }
            registry.statusOf(id).hasDamagedShard |= id.isShard();
            throw new IllegalStateException(
                    "Job " + quote(id.name()) + " cannot run: its record is unreadable (" + e.getMessage()
                            + "). Upgrade this instance if a newer release wrote it; otherwise "
                            + (id.isKey()
                                    ? "unschedule the key."
                                    : "delete the record"
                                            + calls.commandToDelete(id.name())
                                                    .map(command -> ": " + command)
                                                    .orElse(".")),
                    e);
        }
    }

    /** The record as now stored, or empty if it changed since it was read. */
    CompletableFuture<Optional<Snapshot>> write(Snapshot old, JobRecord changed, boolean startsRun) {
        RecordWrite change = new RecordWrite(this, old, changed);
        return offIoThread(change.send(startsRun))
                .thenApply(written -> written ? Optional.of(change.stored()) : Optional.empty());
    }

    /** Empty unless it is a key's record, and the store can change that together with the key's lock. */
    Optional<RecordWrite> forWave(Snapshot old, Supplier<Optional<JobRecord>> changed) {
        return old.id().isKey() && old.text() != null && calls.hasWaves()
                ? changed.get().map(record -> new RecordWrite(this, old, record))
                : Optional.empty();
    }

    CompletableFuture<Snapshot> update(JobId id, Function<JobState, JobRecord> change) {
        return read(id).thenCompose(snapshot -> update(snapshot, change));
    }

    /** Applies a change until it is written or changes nothing. */
    CompletableFuture<Snapshot> update(Snapshot snapshot, Function<JobState, JobRecord> change) {
        return update(snapshot, change, new AtomicInteger());
    }

    /** Reads again after a write has failed. Counts that, and gives up if it keeps happening. */
    CompletableFuture<Snapshot> afterConflict(Snapshot old, AtomicInteger conflicts) {
        return read(old.id()).thenCompose(fresh -> {
            boolean refused = Objects.equals(fresh.text(), old.text());
            int cost = conflicts.addAndGet(refused ? COST_OF_A_REFUSAL : 1);
            if (cost > MOST_CONFLICTS) {
                throw new LockStoreException(
                        "The store keeps refusing to change the record of "
                                + quote(old.id().name()),
                        null);
            }
            // The pauses double, and add up to about one time-out.
            return refused
                    ? offIoThread(calls.pause(
                                    calls.timeout().dividedBy(2L << ((MOST_CONFLICTS - cost) / COST_OF_A_REFUSAL))))
                            .thenCompose(over -> read(old.id()))
                    : completedFuture(fresh);
        });
    }

    private CompletableFuture<Snapshot> update(
            Snapshot snapshot, Function<JobState, JobRecord> change, AtomicInteger conflicts) {
        JobRecord changed = change.apply(stateOf(snapshot));
        return changed.equals(snapshot.record()) && !snapshot.repaired()
                ? completedFuture(snapshot)
                : write(snapshot, changed, false)
                        .thenCompose(written -> written.map(CompletableFuture::completedFuture)
                                .orElseGet(() -> afterConflict(snapshot, conflicts)
                                        .thenCompose(fresh -> update(fresh, change, conflicts))));
    }

    Snapshot seen(Snapshot snapshot) {
        JobId id = snapshot.id();
        if (id.isJob() && registry.find(id.job()).isPresent()) {
            ownership.check(id, snapshot.record());
            if (registry.statusOf(id).isReplaced(snapshot.record().created(), snapshot.readAt(), time.nanoTime())) {
                onDue.accept(id, time.now());
                reporter.dataLost(id);
            }
            registry.statusOf(id).saw(diagnose(snapshot));
        } else if (id.isKey()) {
            registry.statusOf(id).sawKey(snapshot.record());
        }
        return snapshot;
    }
}
