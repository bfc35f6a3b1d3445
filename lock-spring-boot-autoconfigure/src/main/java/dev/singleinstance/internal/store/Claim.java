package dev.singleinstance.internal.store;

import java.time.Duration;
import java.util.UUID;

/** One attempt to hold a lock, and the hold that comes of it. Its token is made before any I/O and is never shown. */
public final class Claim {

    /** Marks a lock's value as ours, and gives the version of its format. */
    public static final String TOKEN_PREFIX = "si1:";

    private final String name;
    private final String token;
    private final Duration ttl;

    public Claim(String name, Duration ttl, String instance) {
        this.name = name;
        this.token = TOKEN_PREFIX + UUID.randomUUID() + ":" + instance;
        this.ttl = ttl;
    }

    public String name() {
        return name;
    }

    public String token() {
        return token;
    }

    public Duration ttl() {
        return ttl;
    }
}
