package dev.singleinstance.internal.store;

/** The answer to a claim that is willing to wait. */
public enum QueueResult {
    GRANTED,
    WAITING,

    /** Not queued, because the lock has {@link WaitingStore#MAX_WAITERS} already. */
    QUEUE_FULL
}
