package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.lease.StoreCalls;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Reads and writes the record of one job. */
final class Records {

    private final String job;
    private final StoreCalls calls;
    private volatile Optional<JobRecord> lastSeen = Optional.empty();

    Records(String job, StoreCalls calls) {
        this.job = job;
        this.calls = calls;
    }

    JobRecord read() {
        return parse(calls.readRecord(job));
    }

    /** Throws {@link IllegalStateException} for a record that cannot be read, which is never overwritten. */
    JobRecord parse(Optional<String> text) {
        try {
            return noted(text.map(stored -> JobRecord.parse(stored, lastSeen.orElse(JobRecord.EMPTY)))
                    .orElse(JobRecord.EMPTY));
        } catch (IllegalArgumentException | DateTimeException e) {
            throw new IllegalStateException(
                    "Job " + quote(job) + " cannot run: its record is unreadable (" + e.getMessage()
                            + "). Upgrade this instance if a newer release wrote it; otherwise delete the record.",
                    e);
        }
    }

    /** The record as now stored, or empty if it changed since it was read. */
    Optional<JobRecord> write(JobRecord changed, boolean startsRun) {
        JobRecord next = changed.nextRevision();
        return calls.writeRecord(job, changed.stored(), requireNonNull(next.stored()), startsRun)
                ? Optional.of(noted(next))
                : Optional.empty();
    }

    /** Applies a change until it is written or changes nothing, which it shows by returning its argument. */
    JobRecord update(JobRecord first, UnaryOperator<JobRecord> change) {
        for (JobRecord record = first; ; record = read()) {
            JobRecord changed = change.apply(record);
            Optional<JobRecord> result = changed.equals(record) ? Optional.of(record) : write(changed, false);
            if (result.isPresent()) {
                return result.get();
            }
        }
    }

    /** As last seen in the store: the epoch if the job has never succeeded, and empty if it has not been read yet. */
    Optional<Instant> lastSuccess() {
        return lastSeen.map(record -> record.lastSuccess().orElse(Instant.EPOCH));
    }

    private JobRecord noted(JobRecord record) {
        lastSeen = Optional.of(record);
        return record;
    }
}
