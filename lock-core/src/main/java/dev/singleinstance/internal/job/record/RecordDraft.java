package dev.singleinstance.internal.job.record;

import java.time.Instant;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A {@link JobRecord} that is being made or changed. That record explains the fields. */
public final class RecordDraft {
    public long revision;
    public @Nullable Instant created;
    public Map<String, Instant> newestTicks = Map.of();
    public @Nullable LocalDateTime localTime;
    public Map<String, JobRecord.WaitingTick> waitingTicks = Map.of();
    public @Nullable Instant lastEnd;
    public @Nullable Instant lastSuccess;
    public boolean paused;
    public @Nullable String schedule;
    public List<String> earlierSchedules = List.of();
    public @Nullable Instant since;
    public @Nullable Instant missedUpTo;
    public @Nullable Backlog backlog;
    public @Nullable ShardedTick shards;
    public boolean keyed;
    public boolean failing;
    public String application = "";
    public List<String> requests = List.of();
    public List<RecordedRun> runs = List.of();
    String unknown = "";

    RecordDraft() {}

    RecordDraft(JobRecord record) {
        revision = record.revision();
        created = record.created();
        newestTicks = record.newestTicks();
        localTime = record.localTime();
        waitingTicks = record.waitingTicks();
        lastEnd = record.lastEnd();
        lastSuccess = record.lastSuccess();
        paused = record.paused();
        schedule = record.schedule();
        earlierSchedules = record.earlierSchedules();
        since = record.since();
        missedUpTo = record.missedUpTo();
        backlog = record.backlog();
        shards = record.shards();
        keyed = record.keyed();
        failing = record.failing();
        application = record.application();
        requests = record.requests();
        runs = record.runs();
        unknown = record.unknown();
    }

    public void setNewestTick(String trigger, Instant tick) {
        newestTicks = new HashMap<>(newestTicks);
        newestTicks.put(trigger, tick);
    }

    /** Null removes the trigger's waiting tick. */
    public void setWaitingTick(String trigger, JobRecord.@Nullable WaitingTick waiting) {
        waitingTicks = new HashMap<>(waitingTicks);
        waitingTicks.compute(trigger, (same, old) -> waiting);
    }

    JobRecord finish() {
        return new JobRecord(
                revision,
                created,
                Map.copyOf(newestTicks),
                localTime,
                Map.copyOf(waitingTicks),
                lastEnd,
                lastSuccess,
                paused,
                schedule,
                earlierSchedules,
                since,
                missedUpTo,
                backlog,
                shards,
                keyed,
                failing,
                application,
                requests,
                List.copyOf(runs),
                unknown);
    }
}
