package dev.singleinstance;

import org.jspecify.annotations.Nullable;

/** The base of this library's exceptions. */
public class LockException extends RuntimeException {

    private static final long serialVersionUID = 1;

    LockException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
