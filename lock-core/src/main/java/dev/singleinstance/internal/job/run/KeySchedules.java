package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.rules.IndexRules;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockedKeys;
import dev.singleinstance.internal.store.MemberStore;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The schedules of a keyed job's keys, as the store has them. */
public final class KeySchedules {
    private static final int MOST_JOBS = 10_000;

    private final RecordAccess records;

    KeySchedules(RecordAccess records) {
        this.records = records;
    }

    /** Whether there is a keyed job of this name, here or on other instances. */
    public CompletableFuture<Boolean> isKeyed(String name) {
        Optional<Job> own = records.registry.find(name);
        return own.isPresent() || !Text.isWellFormed(name)
                ? completedFuture(own.filter(job -> job.settings().keyed()).isPresent())
                : records.read(JobId.of(name)).thenApply(job -> job.record().keyed());
    }

    /** Completes with what {@link #answerTo} would have said just before. Unscheduling deletes a record that cannot be read. */
    public CompletableFuture<Boolean> apply(KeyChange change) {
        return read(change).thenCompose(read -> {
            if (read.record() == null) {
                return records.calls
                        .deleteMember(change.key(), read.damagedText())
                        .thenApply(deleted -> {
                            if (!deleted) {
                                throw new LockStoreException(
                                        "The record of " + quote(change.key().name())
                                                + " changed while it was being deleted",
                                        null);
                            }
                            return true;
                        });
            }
            AtomicBoolean answer = new AtomicBoolean();
            return records.update(read.record(), state -> {
                        // After a lost reply, the second read finds the change made already.
                        answer.set(answerTo(change, state)
                                || (answer.get()
                                        && Objects.equals(state.record().schedule(), change.schedule())));
                        return change.applyTo(state);
                    })
                    .thenApply(done -> answer.get());
        });
    }

    /** For unscheduling, whether the key has a schedule. Otherwise whether the change would be made. */
    public CompletableFuture<Boolean> answerTo(KeyChange change) {
        return read(change)
                .thenApply(read -> read.record() == null || answerTo(change, records.stateOf(read.record())));
    }

    /**
     * Makes the changes in a caller's transaction. All callers lock keys in one order, so that none waits for another in
     * a circle. Returns what is to be done after the commit.
     */
    public Runnable applyIn(LockedKeys transaction, List<KeyChange> changes) {
        List<Runnable> afterCommit = new ArrayList<>();
        changes.stream()
                .collect(groupingBy(change -> change.key().name(), TreeMap::new, toList()))
                .forEach((name, ofKey) -> {
                    JobId key = ofKey.get(0).key();
                    Snapshot old = decode(ofKey.get(0), transaction.lock(key), JobRecord.EMPTY)
                            .record();
                    Snapshot before = old != null ? old : records.decode(key, Optional.empty(), JobRecord.EMPTY, 0);
                    JobRecord record = before.record();
                    for (KeyChange change : ofKey) {
                        record = change.applyTo(records.stateOf(key, record, JobRecord.EMPTY));
                    }
                    afterCommit.add(new RecordWrite(records, before, record).writeIn(transaction));
                });
        return () -> afterCommit.forEach(Runnable::run);
    }

    /** The scheduled keys, or those whose last run went wrong, from {@code from} on in the order of their bytes. */
    public CompletableFuture<List<String>> page(JobId job, boolean failing, String from, int limit) {
        return records.calls.listKeys(job.job(), failing, from, limit);
    }

    /** When the first key of a job is due, if the job has a scheduled one. */
    public CompletableFuture<Optional<Instant>> firstDue(String job) {
        Instant now = records.time.now();
        return records.calls
                .listKeys(job, false, "", 1)
                .thenCompose(keys -> keys.isEmpty()
                        ? completedFuture(Optional.empty())
                        : records.calls
                                .takeDue(job, JobId.Kind.KEY, now, 0, now)
                                .thenApply(MemberStore.Due::next));
    }

    /** Warns of this application's keys whose job it does not have, as after a rename. It works in the background. */
    public void warnOfKeysWithoutAJob() {
        // An application without keys need not be allowed to scan the store.
        if (records.fleet.workers() == 0
                || records.registry.all().stream()
                        .noneMatch(job -> job.settings().keyed())) {
            return;
        }
        TaskQueue oneByOne = new TaskQueue(records.time::offload, Integer.MAX_VALUE, "looks at other jobs");
        var unused = records.calls
                .recordNames(MOST_JOBS)
                .thenAccept(found -> found.names().stream()
                        .filter(name -> records.registry.find(name).isEmpty())
                        .forEach(name -> oneByOne.submit(() -> records.read(JobId.of(name))
                                .thenCompose(job -> job.record().keyed()
                                                && job.record().application().equals(records.fleet.application())
                                        ? firstDue(name)
                                                .thenAccept(due ->
                                                        due.ifPresent(at -> records.reporter.keysWithoutAJob(name)))
                                        : completedFuture(null)))));
    }

    /** A key's record or, if it is to be unscheduled and cannot be read, its text. */
    private record Read(@Nullable Snapshot record, String damagedText) {}

    private CompletableFuture<Read> read(KeyChange change) {
        return records.readText(change.key())
                .thenCompose(text ->
                        records.read(change.key().parent()).thenApply(job -> decode(change, text, job.record())));
    }

    private Read decode(KeyChange change, Optional<String> text, JobRecord job) {
        try {
            return new Read(records.decode(change.key(), text, job, 0), "");
        } catch (IllegalStateException damaged) {
            if (change.schedule() != null) {
                throw damaged;
            }
            return new Read(null, text.orElseThrow());
        }
    }

    private static boolean answerTo(KeyChange change, JobState state) {
        return change.schedule() == null
                ? IndexRules.of(state).isScheduled()
                : !change.applyTo(state).equals(state.record());
    }
}
