package dev.singleinstance.internal.store;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The part of a {@link LockStore} that keeps each job's record. */
public interface RecordStore {

    /** Reads a job's record from the primary. */
    CompletableFuture<Optional<String>> readRecord(String job);

    /**
     * Replaces a job's record if it equals {@code expected}, where null stands for no record. A write that starts a run
     * must be as safe from a failover as a grant is, and is not to be repeated once refused.
     */
    CompletableFuture<Boolean> writeRecord(String job, @Nullable String expected, String next, boolean startsRun);

    /**
     * Whether a call for this job would probably wait out its time-out. True from when a call to the server that has the
     * job's keys, or an attempt to connect to it, was given up in {@linkplain SilenceDetector silence}, until that server
     * answers anything or another can take its place. It does no I/O, and stops no call from being sent.
     */
    default boolean isSilent(String job) {
        return false;
    }
}
