package dev.singleinstance.internal.store;

import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import java.time.Duration;
import java.util.UUID;

/** One attempt to hold a lock, and the hold that comes of it. Its token is made before any I/O and is never shown. */
public final class Claim {

    /** Marks a lock's value as ours, and gives the version of its format. */
    public static final String TOKEN_PREFIX = "si1:";

    private final UUID id = UUID.randomUUID();
    private final LockRequest request;
    private final String token;
    private final Duration ttl;
    private volatile boolean listed;

    public Claim(LockRequest request, Duration ttl, String instance) {
        this.request = request;
        this.token = TOKEN_PREFIX + id + ":" + instance;
        this.ttl = ttl;
    }

    public LockRequest request() {
        return request;
    }

    public String name() {
        return request.name();
    }

    /** The random part of the token. */
    public UUID id() {
        return id;
    }

    public String token() {
        return token;
    }

    public Duration ttl() {
        return ttl;
    }

    /** Whether it conflicts with every other claim on its name. */
    public boolean excludesAll() {
        return request.mode() == LockMode.EXCLUSIVE
                && request.from() == Long.MIN_VALUE
                && request.to() == Long.MAX_VALUE;
    }

    public boolean conflictsWith(Claim other) {
        return conflict(request, other.request);
    }

    /** For two requests on one name. */
    public static boolean conflict(LockRequest one, LockRequest other) {
        return (one.mode() == LockMode.EXCLUSIVE || other.mode() == LockMode.EXCLUSIVE)
                && one.from() <= other.to()
                && other.from() <= one.to();
    }

    /** A store's note that it keeps this claim in a list with others, or has tried to. */
    public boolean isListed() {
        return listed;
    }

    public void markListed() {
        listed = true;
    }
}
