package dev.singleinstance.internal.store;

/** The store answered, with an error. */
public final class RefusedException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final String error;

    private final boolean denied;

    public RefusedException(String error) {
        this(error, false);
    }

    /** @param denied whether the user lacks a right */
    public RefusedException(String error, boolean denied) {
        super(null, null, false, false);
        this.denied = denied;
        this.error = TokenFormat.withoutTokens(error);
    }

    @Override
    public String getMessage() {
        return error;
    }

    public boolean isDenied() {
        return denied;
    }
}
