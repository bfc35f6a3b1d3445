package dev.singleinstance;

/** A lock was not granted in the time allowed or before an interrupt, or has too many waiters already. */
public final class LockBusyException extends LockException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public LockBusyException(String message) {
        super(message, null);
    }
}
