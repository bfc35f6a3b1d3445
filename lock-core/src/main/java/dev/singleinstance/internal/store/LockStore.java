package dev.singleinstance.internal.store;

/**
 * Everything that a store offers, as single atomic operations. In all its parts, no method blocks, retries or keeps a
 * deadline: the caller gives up by cancelling the future. A failed or cancelled operation may still have taken effect.
 */
public interface LockStore
        extends LeaseStore,
                WaitingStore,
                RecordStore,
                MemberStore,
                WaveStore,
                HistoryStore,
                InspectionStore,
                AutoCloseable {

    /** Closes every connection, and returns when they are closed. The next operation connects again. */
    default void disconnect() {}

    @Override
    void close();
}
