package dev.singleinstance;

import org.jspecify.annotations.Nullable;

/** The store failed or did not answer in time, so it is unknown whether the lock is free. */
public final class LockStoreException extends LockException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public LockStoreException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
