package dev.singleinstance;

import java.util.Optional;

/**
 * An application event that adds the key, the shard and the attempt to a {@link JobRunEvent}. One is published right
 * after each of those, on the same thread. Do not implement this interface: it may gain methods.
 */
public interface JobRunDetails {

    /** How the firing ended. */
    JobRunEvent event();

    /** The key, if the job is keyed. */
    Optional<String> key();

    /** The shard that ran, from 0. It is 0 for a job without shards, and for a firing that was skipped. */
    int shard();

    /** 1 for a tick's first run, and one more with each retry or rerun of it. */
    int attempt();

    /** Whether a retry, a rerun or a hand-over of this tick is due. A newer tick can still overtake a retry or a rerun. */
    default boolean willRunAgain() {
        return false;
    }
}
