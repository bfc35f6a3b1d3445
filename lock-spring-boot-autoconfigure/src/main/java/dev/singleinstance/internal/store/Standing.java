package dev.singleinstance.internal.store;

/** Where a claim stands that is willing to wait. */
public enum Standing {
    GRANTED,
    WAITING,

    /** Not queued, because the lock has {@link LockStore#MAX_WAITERS} already. */
    QUEUE_FULL
}
