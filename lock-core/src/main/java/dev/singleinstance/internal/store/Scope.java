package dev.singleinstance.internal.store;

import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import java.util.Optional;

/** What a claim wants of its name: a mode, and a range that includes both ends. */
public record Scope(LockMode mode, long from, long to) {

    public static final int MAX_PERMITS = 256;

    public static final Scope ALL = new Scope(LockMode.EXCLUSIVE, Long.MIN_VALUE, Long.MAX_VALUE);

    /** A permit is a range of one number, far from those of shards and from any that an application would choose. */
    public static Scope ofPermit(int number) {
        return new Scope(LockMode.EXCLUSIVE, Long.MIN_VALUE + number, Long.MIN_VALUE + number);
    }

    /** Which permit it is, from 1. */
    public Optional<Integer> permit() {
        return from == to && from > Long.MIN_VALUE && from <= Long.MIN_VALUE + MAX_PERMITS
                ? Optional.of((int) (from - Long.MIN_VALUE))
                : Optional.empty();
    }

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
