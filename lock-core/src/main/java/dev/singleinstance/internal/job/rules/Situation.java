package dev.singleinstance.internal.job.rules;

import java.util.List;

/**
 * Everything that the rules may know.
 *
 * @param shards the shards of the job's open tick, or empty if they have not been read
 */
public record Situation(JobState state, Prompt prompt, Lock lock, List<JobState> shards) {

    /** What is known of the lock. */
    public enum Lock {
        UNKNOWN,
        /** Nobody held it while the record was as it is. So a run that the record shows in progress is dead. */
        FREE,
        BUSY,
        /** It is held by the run that the record shows, and that run is in this JVM. */
        RUNNING_HERE,
        /** The caller has taken it, as the rules asked. */
        TAKEN
    }
}
