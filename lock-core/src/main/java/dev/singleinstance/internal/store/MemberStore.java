package dev.singleinstance.internal.store;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link LockStore} that keeps the records of keys and shards, and an index of them by the time when each is
 * due. A record and its place in the indexes change in one atomic operation. The record is read like a job's, by its
 * {@link JobId#name}, and is not among {@link InspectionStore#recordNames}. Due times are whole milliseconds from the epoch on.
 */
public interface MemberStore {

    /**
     * Where a record stands in the indexes.
     *
     * @param due when an instance should next look at it, or empty for never
     * @param scheduled whether it is a key that has a schedule
     * @param failing whether it is a key whose last run went wrong
     * @param running whether it is a key with a run in progress
     */
    record Listing(Optional<Instant> due, boolean scheduled, boolean failing, boolean running) {

        public Listing(Optional<Instant> due, boolean scheduled, boolean failing) {
            this(due, scheduled, failing, false);
        }
    }

    /**
     * What {@link #takeDue} found.
     *
     * @param records the text of each record that was taken, by its member's id
     * @param next the earliest due time in the index after that, or empty if the index is empty
     */
    record Due(Map<String, String> records, Optional<Instant> next) {}

    /** Like {@link RecordStore#writeRecord}. If it writes, the listing replaces the one before. */
    CompletableFuture<Boolean> writeMember(
            JobId member, @Nullable String expected, String next, Listing listing, boolean startsRun);

    /** Deletes the record, its listing and its history, if the record equals {@code expected}. */
    CompletableFuture<Boolean> deleteMember(JobId member, String expected);

    /**
     * Takes up to {@code limit} of a job's members that are due at {@code now}, longest due first, and makes them due at
     * {@code until} instead. So no other instance takes them meanwhile, and they come back if this one dies. With a limit of 0
     * it only reads. Its cost does not depend on how many members are stored.
     */
    CompletableFuture<Due> takeDue(String job, JobId.Kind kind, Instant now, int limit, Instant until);

    /** A page of the job's scheduled or of its failing keys, from {@code from} on, in the order of their UTF-8 bytes. */
    CompletableFuture<List<String>> listKeys(String job, boolean failing, String from, int limit);

    /**
     * The job's keys that both hold their lock and are listed as running. A store may go by either of the two alone, so only
     * a key's record says whether it really runs.
     */
    CompletableFuture<List<String>> runningKeys(String job);

    /** The job's keys that are due first, whenever that is. It changes nothing. The limit is above 0. */
    CompletableFuture<List<String>> firstDueKeys(String job, int limit);
}
