package dev.singleinstance;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says which lock to take, and on what terms. Immutable. */
public final class LockRequest {

    private static final int MAX_NAME_LENGTH = 512;
    private static final int MAX_PERMITS = 256;
    private static final Duration MIN_TTL = Duration.ofSeconds(1);
    private static final Duration MAX_TTL = Duration.ofDays(1);

    private final String name;
    private final LockMode mode;
    private final long from;
    private final long to;
    private final int permits;
    private final @Nullable Duration ttl;
    private final @Nullable Duration maxHold;

    private LockRequest(
            String name,
            LockMode mode,
            long from,
            long to,
            int permits,
            @Nullable Duration ttl,
            @Nullable Duration maxHold) {
        if (permits > 1 && (mode == LockMode.SHARED || from != Long.MIN_VALUE || to != Long.MAX_VALUE)) {
            throw new IllegalArgumentException("A lock with " + permits + " permits cannot "
                    + (mode == LockMode.SHARED ? "be shared" : "have a range")
                    + ": each permit has one holder, and is for the whole name");
        }
        this.name = name;
        this.mode = mode;
        this.from = from;
        this.to = to;
        this.permits = permits;
        this.ttl = ttl;
        this.maxHold = maxHold;
    }

    /**
     * Asks to be the only holder.
     *
     * @throws IllegalArgumentException if the name is blank, over 512 characters or has half of a surrogate pair
     */
    public static LockRequest exclusive(String name) {
        return new LockRequest(checked(name), LockMode.EXCLUSIVE, Long.MIN_VALUE, Long.MAX_VALUE, 1, null, null);
    }

    /**
     * Asks to hold together with other shared holders, and with no exclusive one.
     *
     * @throws IllegalArgumentException if the name is blank, over 512 characters or has half of a surrogate pair
     */
    public static LockRequest shared(String name) {
        return new LockRequest(checked(name), LockMode.SHARED, Long.MIN_VALUE, Long.MAX_VALUE, 1, null, null);
    }

    /**
     * Locks only the numbers from {@code from} to {@code to}, both included. Without a range, the whole name is locked.
     *
     * @throws IllegalArgumentException if {@code from} is greater than {@code to}
     */
    public LockRequest withRange(long from, long to) {
        if (from > to) {
            throw new IllegalArgumentException("A range needs from <= to, but from is " + from + " and to is " + to);
        }
        return new LockRequest(name, mode, from, to, permits, ttl, maxHold);
    }

    /**
     * Lets this many holders have the name at once, each with one permit. Permits are granted in order of arrival. The
     * default, 1, is the whole name, and excludes all permits of that name.
     *
     * @throws IllegalArgumentException unless it is from 1 to 256, and if it is above 1 for a shared lock or a range
     */
    public LockRequest withPermits(int permits) {
        if (permits < 1 || permits > MAX_PERMITS) {
            throw new IllegalArgumentException("The permits must be from 1 to " + MAX_PERMITS + ", but are " + permits);
        }
        return new LockRequest(name, mode, from, to, permits, ttl, maxHold);
    }

    /**
     * Sets how soon the lock is free again after its holder dies, in place of {@code lock.ttl}.
     *
     * @throws IllegalArgumentException unless it is from 1 s to 1 day
     */
    public LockRequest withTtl(Duration ttl) {
        if (ttl.compareTo(MIN_TTL) < 0 || ttl.compareTo(MAX_TTL) > 0) {
            throw new IllegalArgumentException("A ttl must be from 1s to 1d, but is " + ttl);
        }
        return new LockRequest(name, mode, from, to, permits, ttl, maxHold);
    }

    /**
     * Sets the longest that the lock may be held. After that, the holder counts as hung and loses its lease.
     *
     * @throws IllegalArgumentException unless it is positive
     */
    public LockRequest withMaxHold(Duration maxHold) {
        if (maxHold.isNegative() || maxHold.isZero()) {
            throw new IllegalArgumentException("A maximum hold must be positive, but is " + maxHold);
        }
        return new LockRequest(name, mode, from, to, permits, ttl, maxHold);
    }

    /** The name of the lock. */
    public String name() {
        return name;
    }

    /** Whether the lock is to be shared. */
    public LockMode mode() {
        return mode;
    }

    /** The first number of the range; {@link Long#MIN_VALUE} for the whole name. */
    public long from() {
        return from;
    }

    /** The last number of the range; {@link Long#MAX_VALUE} for the whole name. */
    public long to() {
        return to;
    }

    /** How many holders may have the name at once. */
    public int permits() {
        return permits;
    }

    /** The ttl, or empty for {@code lock.ttl}. */
    public Optional<Duration> ttl() {
        return Optional.ofNullable(ttl);
    }

    /** The maximum hold, or empty for none. */
    public Optional<Duration> maxHold() {
        return Optional.ofNullable(maxHold);
    }

    private static String checked(String name) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("A lock name must not be blank");
        }
        if (name.length() > MAX_NAME_LENGTH) {
            throw new IllegalArgumentException(
                    "A lock name must have at most " + MAX_NAME_LENGTH + " characters, but has " + name.length());
        }
        for (int i = 0; i < name.length(); i = name.offsetByCodePoints(i, 1)) {
            // UTF-8 would turn it into a question mark, and so into another lock's name.
            if (Character.getType(name.codePointAt(i)) == Character.SURROGATE) {
                throw new IllegalArgumentException(
                        "A lock name must be whole characters, but has half of a surrogate pair at index " + i);
            }
        }
        return name;
    }
}
