package dev.singleinstance;

/** Why a lease ended before it was closed. */
public enum LossReason {

    /** No renewal was confirmed in time: the store was out of reach, or this process was paused. */
    EXPIRED,

    /** The store no longer has the lock under this lease: it was removed, or the store lost its data. Also a stopped run. */
    REVOKED,

    /** The holder reached its {@code maxRuntime} or maximum hold. */
    MAX_HOLD,

    /** The application is shutting down and can wait no longer. */
    SHUTDOWN
}
