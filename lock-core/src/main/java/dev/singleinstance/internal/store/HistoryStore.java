package dev.singleinstance.internal.store;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The part of a {@link LockStore} that keeps each job's history: a list of texts, apart from the job's record. */
public interface HistoryStore {

    /**
     * Adds an entry, and drops the oldest so that {@code keep} are left. Writers that race may each leave one more, until
     * the next write. False if the store denies or lacks what this needs, and then nothing is added. Nothing is added for a
     * {@link JobId} that has no record either, though the answer is true: a history must not outlive its key.
     */
    CompletableFuture<Boolean> appendHistory(String job, String entry, int keep);

    /** The entries that were added last, newest first. Empty if the store denies or lacks what this needs. */
    CompletableFuture<Optional<List<String>>> readHistory(String job, int limit);
}
