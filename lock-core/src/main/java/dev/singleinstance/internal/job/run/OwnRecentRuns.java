package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.RepairRules;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Remembers the last run of each trigger of each job on this instance. A failover of the store can lose the newest
 * writes to a record. This puts those runs back in, so that their ticks do not run twice. Keys and shards are left out:
 * a key whose record is gone was unscheduled, and must not come back.
 */
final class OwnRecentRuns {
    private final Map<JobId, Map<String, RecordedRun>> byTrigger = new ConcurrentHashMap<>();

    /** At its start, and again at its end. */
    void add(JobId id, RecordedRun run) {
        if (id.isJob() && run.tick() != null && !run.isDirect()) {
            byTrigger.computeIfAbsent(id, first -> new ConcurrentHashMap<>(2)).put(run.trigger(), run);
        }
    }

    void replace(JobId id, RecordedRun run, RecordedRun corrected) {
        byTrigger.computeIfPresent(id, (same, runs) -> {
            runs.replace(run.trigger(), run, corrected);
            return runs;
        });
    }

    JobRecord addTo(JobId id, JobRecord stored, Instant now, Duration maxClockSkew) {
        JobRecord record = stored;
        for (RecordedRun run : byTrigger.getOrDefault(id, Map.of()).values()) {
            record = RepairRules.withRun(record, run, now, maxClockSkew);
        }
        return record;
    }

    void forget() {
        byTrigger.clear();
    }
}
