package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.Part;
import dev.singleinstance.internal.store.PartStore;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the records of jobs, keys and shards. A record that cannot be read fails with
 * {@link IllegalStateException}, and is never overwritten.
 */
record JobRecords(StoreCalls calls, Timekeeper time, FleetSettings fleet, Reporter reporter) {

    private static final int SMALLEST_BATCH = 8;
    private static final int LARGEST_BATCH = 100;

    JobRules rules(Job job, JobRecord record, JobRules.Lock lock) {
        return new JobRules(job.settings, fleet, calendar(job, record).remaining(), record, lock, time.now());
    }

    CalendarRules calendar(Job job, JobRecord record) {
        return new CalendarRules(job.triggersOf(record, fleet), record, fleet);
    }

    JobRules rules(Job job, JobRecord record) {
        return rules(job, record, JobRules.Lock.UNKNOWN);
    }

    /**
     * Reads a record. For a key or a shard it then reads the job's record too. In that order, the job's record cannot
     * be older than the tick that the shard's record names.
     */
    CompletableFuture<JobRecord> read(Job job) {
        return calls.readRecord(job.name())
                .thenCompose(text -> job.part == null
                        ? completedFuture(decode(job, text, null))
                        : read(job.whole()).thenApply(whole -> decode(job, text, whole)));
    }

    /** Reads the records of jobs, and not of their parts. Where the store can, many go in one call. */
    Map<Job, CompletableFuture<JobRecord>> readAll(List<Job> jobs) {
        Map<Job, CompletableFuture<JobRecord>> reads = new HashMap<>();
        // One job without a record would spoil its whole batch.
        List<Job> stored = jobs.stream()
                .filter(job ->
                        job.lastSeen().filter(record -> record.revision > 0).isPresent())
                .toList();
        for (int from = 0;
                stored.size() >= SMALLEST_BATCH && calls.canReadTogether() && from < stored.size();
                from += LARGEST_BATCH) {
            List<Job> batch = stored.subList(from, Math.min(from + LARGEST_BATCH, stored.size()));
            CompletableFuture<List<String>> answer =
                    calls.readRecords(batch.stream().map(Job::name).toList());
            for (int i = 0; i < batch.size(); i++) {
                Job job = batch.get(i);
                int index = i;
                reads.put(
                        job,
                        answer.thenCompose(texts -> texts.size() == batch.size()
                                ? completedFuture(decode(job, Optional.of(texts.get(index)), null))
                                : read(job)));
            }
        }
        jobs.forEach(job -> reads.computeIfAbsent(job, this::read));
        return reads;
    }

    JobRecord decode(Job job, Optional<String> text, @Nullable JobRecord whole) {
        try {
            JobRecord stored = text.map(RecordCodec::decode).orElseGet(JobRecord::new);
            // Only a job's own record is repaired. A key whose record is gone was unscheduled, and must not come back.
            JobRecord record = whole == null ? job.runsHere.addTo(stored, time.now(), fleet.maxClockSkew()) : stored;
            record.original = record;
            record.whole = whole;
            if (whole == null) {
                checkOwner(job, record);
            }
            return job.saw(record, time.now());
        } catch (IllegalArgumentException | DateTimeException e) {
            job.seen = new Job.Seen(null, time.now());
            throw new IllegalStateException(
                    "Job " + quote(job.name()) + " cannot run: its record is unreadable (" + e.getMessage()
                            + "). Upgrade this instance if a newer release wrote it; otherwise delete the record.",
                    e);
        }
    }

    private void checkOwner(Job job, JobRecord record) {
        String own = fleet.application();
        if (!fleet.ownsJobs() || job.settings.equals(JobSettings.NONE)) {
            return;
        }
        if (job.isOwned) {
            record.application().filter(other -> !other.equals(own)).ifPresent(other -> reporter.takenOver(job, other));
            return;
        }
        job.isOwned = record.application.equals(own);
        SetupException conflict = job.isOwned || record.application.isEmpty()
                ? null
                : new SetupException(
                        "Job " + quote(job.name()) + " belongs to application " + quote(record.application)
                                + " in the lock store, but this one's spring.application.name is "
                                + quote(own)
                                + ". The two would take each other's ticks.",
                        "If they are two applications, give this one its own lock.key-prefix, such as 'shop:lock:'. If"
                                + " they are one, as after a rename, say so by setting lock.key-prefix to 'lock:'.");
        job.conflict = conflict;
        if (conflict != null) {
            throw new IllegalStateException(conflict.getMessage());
        }
    }

    /** The record as now stored, or empty if it changed since it was read. */
    CompletableFuture<Optional<JobRecord>> write(Job job, JobRecord changed, boolean startsRun) {
        boolean deletes = job.key().isPresent() && new KeyRules(rules(job, changed), changed).isSpent();
        boolean newTick = changed.corrected
                || !Objects.equals(changed.progressOf(Trigger.CRON), changed.original.progressOf(Trigger.CRON));
        JobRecord next = (newTick ? calendar(job, changed).withLocalTime() : changed).copy(record -> {
            // The revision makes each write differ, so that no late one can match again.
            record.revision++;
            record.corrected = false;
            record.original = record;
            if (deletes) {
                record.stored = null;
            } else {
                RecordCodec.encodeInto(record);
            }
        });
        return store(job, changed.stored, next, startsRun).thenApply(written -> {
            if (!written) {
                return Optional.empty();
            }
            reporter.missed(job, new MissedTickRules(rules(job, changed.original), next));
            ShardedTick before = changed.original.shards;
            if (job.part == null && before != null && !before.isSameAs(next.shards)) {
                changed.runs.stream().filter(before.run()::isSameAs).forEach(run -> reporter.shardsEnded(job, run));
            }
            job.isOwned |= next.application.equals(fleet.application());
            return Optional.of(job.saw(next, time.now()));
        });
    }

    CompletableFuture<JobRecord> update(Job job, UnaryOperator<JobRecord> change) {
        return read(job).thenCompose(record -> update(job, record, change));
    }

    /** Applies a change until it is written or changes nothing, which it shows by returning its argument. */
    CompletableFuture<JobRecord> update(Job job, JobRecord record, UnaryOperator<JobRecord> change) {
        JobRecord changed = change.apply(record);
        return changed.equals(record) && !record.corrected
                ? completedFuture(record)
                : write(job, changed, false)
                        .thenCompose(written ->
                                written.map(CompletableFuture::completedFuture).orElseGet(() -> update(job, change)));
    }

    private CompletableFuture<Boolean> store(Job job, @Nullable String expected, JobRecord next, boolean startsRun) {
        Part part = job.part;
        if (part == null) {
            return calls.writeRecord(job.name(), expected, requireNonNull(next.stored), startsRun);
        }
        if (next.stored == null) {
            return expected == null ? completedFuture(true) : calls.deletePart(part, expected);
        }
        PartRules rules = PartRules.of(rules(job, next));
        // An instance without the job's method cannot work out when the key is due. It marks the key as due now, so
        // that an instance with the method picks it up and stores the right time.
        Optional<Instant> due = job.settings.equals(JobSettings.NONE)
                ? Optional.of(Instant.EPOCH)
                : rules.due().map(at -> JobRecord.millis(at.plusNanos(999_999)));
        PartStore.Listing listing = new PartStore.Listing(
                due, rules instanceof KeyRules key && key.isScheduled(), next.failing && next.schedule != null);
        return calls.writePart(part, expected, next.stored, listing, startsRun).thenApply(written -> {
            due.filter(at -> written).ifPresent(job.whole().onPartDue);
            return written;
        });
    }
}
