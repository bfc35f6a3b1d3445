package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.lease.StoreCalls;
import java.time.DateTimeException;
import java.util.Optional;

/** Reads and writes the record of one job. */
final class Records {

    private final String job;
    private final StoreCalls calls;

    Records(String job, StoreCalls calls) {
        this.job = job;
        this.calls = calls;
    }

    /** Throws {@link IllegalStateException} for a record that cannot be read, which is never overwritten. */
    JobRecord read() {
        Optional<String> text = calls.readRecord(job);
        try {
            return text.map(JobRecord::parse).orElseGet(JobRecord::empty);
        } catch (IllegalArgumentException | DateTimeException e) {
            throw new IllegalStateException(
                    "Job " + quote(job) + " cannot run: its record is unreadable (" + e.getMessage()
                            + "). Upgrade this instance if a newer release wrote it; otherwise delete the record.",
                    e);
        }
    }

    /** The record as now stored, or empty if it changed since it was read. */
    Optional<JobRecord> write(JobRecord changed) {
        JobRecord next = changed.nextRevision();
        return calls.writeRecord(job, changed.stored(), requireNonNull(next.stored()), next.hasRunInProgress())
                ? Optional.of(next)
                : Optional.empty();
    }
}
