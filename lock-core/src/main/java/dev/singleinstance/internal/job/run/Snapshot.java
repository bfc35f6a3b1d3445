package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.store.JobId;
import org.jspecify.annotations.Nullable;

/**
 * A record as this instance has read or written it.
 *
 * @param text what a write must still find in the store, or null if there was no record
 * @param repaired whether {@link OwnRecentRuns} has put back a run that the store lost, so that it must be written
 * @param parent for a key or a shard, the record of its job
 * @param readAt on the monotonic clock, no later than the read was sent
 */
record Snapshot(
        JobId id,
        @Nullable String text,
        JobRecord record,
        boolean repaired,
        @Nullable JobRecord parent,
        long readAt) {}
