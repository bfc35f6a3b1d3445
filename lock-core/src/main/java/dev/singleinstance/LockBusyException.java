package dev.singleinstance;

/** A lock was not granted: it was still busy when the wait ran out or was interrupted, or it has too many waiters. */
public final class LockBusyException extends LockException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public LockBusyException(String message) {
        super(message, null);
    }
}
