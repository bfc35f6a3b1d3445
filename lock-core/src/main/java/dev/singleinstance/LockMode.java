package dev.singleinstance;

/** Whether a lock can have other holders at the same time. */
public enum LockMode {

    /** No other holder is allowed, as with a write lock. */
    EXCLUSIVE,

    /** Other shared holders are allowed, and no exclusive one, as with a read lock. */
    SHARED
}
