package dev.singleinstance.internal.job.rules;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import java.time.Duration;
import java.util.Map;

/** What the rules say happens next. After each of the first five, they are asked again. */
public sealed interface Decision {

    /** Find out whether the lock is free, without taking it. */
    record ProbeLock() implements Decision {}

    record TakeLock() implements Decision {}

    record Write(JobRecord record) implements Decision {}

    record ReadShards() implements Decision {}

    /** The records are by the shard's number. */
    record WriteShards(Map<Integer, JobRecord> records) implements Decision {}

    /** Write this record, which starts the firing's run or opens its sharded tick. */
    record Start(JobRecord record) implements Decision {}

    /** Have the job's method called for this run. The call then comes to the rules as a {@link Prompt.Call}. */
    record Dispatch(PlannedRun planned) implements Decision {}

    record Skip(Outcome reason) implements Decision {}

    record LookAgainIn(Duration pause) implements Decision {}

    /**
     * Shards are due and none is running, but this instance is set up without shards.
     *
     * @param progress changes whenever any instance touches one of them
     */
    record ShardsUnattended(long progress) implements Decision {}

    record Nothing() implements Decision {}
}
