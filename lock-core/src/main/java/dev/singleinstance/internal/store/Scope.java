package dev.singleinstance.internal.store;

import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;

/** What a claim wants of its name: a mode, and a range that includes both ends. */
public record Scope(LockMode mode, long from, long to) {

    public static final Scope ALL = new Scope(LockMode.EXCLUSIVE, Long.MIN_VALUE, Long.MAX_VALUE);

    static Scope of(LockRequest request) {
        return new Scope(request.mode(), request.from(), request.to());
    }

    public boolean isWholeName() {
        return from == Long.MIN_VALUE && to == Long.MAX_VALUE;
    }

    /** Whether it conflicts with every other. */
    public boolean excludesAll() {
        return mode == LockMode.EXCLUSIVE && isWholeName();
    }

    public boolean conflictsWith(Scope other) {
        return (mode == LockMode.EXCLUSIVE || other.mode == LockMode.EXCLUSIVE) && from <= other.to && other.from <= to;
    }
}
