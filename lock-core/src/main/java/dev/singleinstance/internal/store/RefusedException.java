package dev.singleinstance.internal.store;

import java.util.regex.Pattern;

/** The store answered, with an error. */
public final class RefusedException extends RuntimeException {

    private static final long serialVersionUID = 1;

    // Some errors echo the command's arguments, whole or cut short.
    private static final Pattern TOKEN = Pattern.compile(Claim.TOKEN_PREFIX + "[0-9a-f-]+");

    private final String error;

    public RefusedException(String error) {
        super(null, null, false, false);
        this.error = TOKEN.matcher(error).replaceAll("<token>");
    }

    @Override
    public String getMessage() {
        return error;
    }
}
