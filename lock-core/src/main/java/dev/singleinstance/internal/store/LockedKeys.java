package dev.singleinstance.internal.store;

import java.util.Optional;

/** The records of keys inside a transaction of the application's, which commits or undoes what is written here. Blocks. */
public interface LockedKeys {

    /** Locks the key's record until the transaction ends, whether or not there is one, and reads it. */
    Optional<String> lock(JobId key);

    /** Must follow {@link #lock}. */
    void write(JobId key, String text, MemberStore.Listing listing);
}
