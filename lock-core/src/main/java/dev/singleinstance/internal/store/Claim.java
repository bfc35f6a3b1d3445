package dev.singleinstance.internal.store;

import dev.singleinstance.LockRequest;
import java.time.Duration;
import java.util.UUID;

/**
 * One attempt to get a lock, and then to hold it. Its token tells the store who the owner is. The token is made before
 * any I/O, so that the lock can be released even if no reply came, and is never shown.
 */
public final class Claim {

    /** Marks a lock's value as ours, and gives the version of its format. */
    public static final String TOKEN_PREFIX = "si1:";

    private final UUID id = UUID.randomUUID();
    private final String name;
    private final LockRequest request;
    private final String token;
    private final Duration ttl;

    public Claim(LockRequest request, Duration ttl, String instance) {
        this(request.name(), request, ttl, instance);
    }

    /** Under a name that no request can have: a {@link JobId#name}. */
    public Claim(String name, LockRequest request, Duration ttl, String instance) {
        this.name = name;
        this.request = request;
        this.token = TOKEN_PREFIX + id + ":" + instance;
        this.ttl = ttl;
    }

    public LockRequest request() {
        return request;
    }

    public String name() {
        return name;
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

    public Scope scope() {
        return Scope.of(request);
    }
}
