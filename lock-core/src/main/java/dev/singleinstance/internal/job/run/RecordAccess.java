package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;
import static dev.singleinstance.internal.job.schedule.Instants.later;
import static dev.singleinstance.internal.job.schedule.Instants.millis;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.Diagnosis;
import dev.singleinstance.internal.job.rules.FleetSettings;
import dev.singleinstance.internal.job.rules.IndexRules;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockedKeys;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.WaveStore;
import java.time.DateTimeException;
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
    final JobOwnership ownership;
    final OwnRecentRuns ownRuns = new OwnRecentRuns();
    private final BiConsumer<JobId, Instant> onDue;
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

    /** Calls of the store that have not ended by then never will: an {@code Error} has cut their chain. */
    boolean isLongOverdue(long beganAt) {
        return time.nanoTime() - beganAt > calls.timeout().toNanos() * 10;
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
        Change change = new Change(old, changed);
        return offIoThread(change.send(startsRun))
                .thenApply(written -> written ? Optional.of(change.stored()) : Optional.empty());
    }

    /** Empty unless it is a key's record, and the store can change that together with the key's lock. */
    Optional<Change> forWave(Snapshot old, Supplier<Optional<JobRecord>> changed) {
        return old.id().isKey() && old.text() != null && calls.hasWaves()
                ? changed.get().map(record -> new Change(old, record))
                : Optional.empty();
    }

    /** A record that is spent is left for a worker to delete, which locks less. Returns what is to follow the commit. */
    Runnable writeIn(LockedKeys transaction, Snapshot old, JobRecord changed) {
        JobRecord next = completed(old, changed);
        Listing listing = listingOf(stateOf(old.id(), next, old.parent()));
        transaction.write(old.id(), RecordCodec.encode(next), listing);
        return () -> {
            reporter.changed(stateOf(old), stateOf(old.id(), next, old.parent()), registry.jobOf(old.id()).definedAt);
            listing.due().ifPresent(at -> onDue.accept(old.id(), at));
        };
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

    /** Makes a key or a shard due by every instance's clock, and leaves its text as it is. */
    CompletableFuture<?> offerAgain(Snapshot member) {
        String text = requireNonNull(member.text());
        Listing listing = listingOf(stateOf(member));
        return calls.writeMember(
                member.id(),
                text,
                text,
                new Listing(Optional.of(Instant.EPOCH), listing.scheduled(), listing.failing(), listing.running()),
                false);
    }

    /** Fills in the fields that follow from the others. */
    private JobRecord completed(Snapshot old, JobRecord changed) {
        boolean newTick = old.repaired()
                || !Objects.equals(
                        changed.progressOf(Trigger.CRON), old.record().progressOf(Trigger.CRON));
        return (newTick ? stateOf(old.id(), changed, old.parent()).calendar().withLocalTime() : changed).with(next -> {
            next.revision++;
            next.failing = !old.id().isJob()
                    && changed.runs().stream()
                            .filter(RecordedRun::isVerdict)
                            .limit(1)
                            .anyMatch(run -> !run.endedAs(Outcome.SUCCEEDED));
        });
    }

    private Snapshot seen(Snapshot snapshot) {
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

    Listing listingOf(JobState member) {
        IndexRules rules = IndexRules.of(member);
        // An instance that lacks the job's method, or cannot read the key's schedule, cannot work out when the key is
        // due. It marks the key as due now, so that another instance picks it up and stores the right time.
        Optional<Instant> due = registry.find(member.id().job()).isEmpty() || !rules.isUnderstood() || rules.isSpent()
                ? Optional.of(Instant.EPOCH)
                : rules.due().map(at -> millis(at.plusNanos(999_999)));
        if (member.record()
                .running()
                .filter(run -> run.instance().equals(reporter.instance) && !run.is(RecordedRun.Mark.SHUTDOWN))
                .isPresent()) {
            // Its lock is being renewed, and would outlast this instance by more than that.
            due = due.map(at -> later(at, millis(member.now().plus(member.ttl().dividedBy(2)))));
        }
        return new Listing(
                due,
                rules.isScheduled(),
                member.record().failing() && member.record().schedule() != null,
                member.id().isKey() && member.record().running().isPresent());
    }

    /** A write that is ready to be sent. */
    final class Change {
        private final Snapshot old;
        private final JobState state;
        private final @Nullable String text;
        private final Listing listing;
        private final long knownAt;

        private Change(Snapshot old, JobRecord changed) {
            JobId id = old.id();
            this.old = old;
            this.state = stateOf(id, completed(old, changed), old.parent());
            this.text = id.isKey() && IndexRules.of(state).isSpent() ? null : RecordCodec.encode(state.record());
            this.listing = id.isJob() || text == null ? new Listing(Optional.empty(), false, false) : listingOf(state);
            this.knownAt = id.isJob() ? time.nanoTime() : old.readAt();
        }

        WaveStore.KeyWrite asKeyWrite() {
            return new WaveStore.KeyWrite(old.id(), requireNonNull(old.text()), text, listing);
        }

        /** To be called once, when the store has made the write. */
        Snapshot stored() {
            JobId id = old.id();
            listing.due().ifPresent(at -> onDue.accept(id, at));
            reporter.changed(stateOf(old), state, registry.jobOf(id).definedAt);
            return seen(new Snapshot(id, text, state.record(), false, old.parent(), knownAt));
        }

        private CompletableFuture<Boolean> send(boolean startsRun) {
            JobId id = old.id();
            String expected = old.text();
            if (id.isJob()) {
                return calls.writeRecord(id.name(), expected, requireNonNull(text), startsRun);
            }
            if (text == null) {
                return expected == null ? completedFuture(true) : calls.deleteMember(id, expected);
            }
            return calls.writeMember(id, expected, text, listing, startsRun);
        }
    }
}
