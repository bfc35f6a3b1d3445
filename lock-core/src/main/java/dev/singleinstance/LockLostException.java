package dev.singleinstance;

/** The lease is no longer held, so the work that it guards must stop. */
public final class LockLostException extends LockException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public LockLostException(String message) {
        super(message, null);
    }
}
