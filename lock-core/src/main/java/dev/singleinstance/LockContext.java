package dev.singleinstance;

import java.time.Instant;
import java.util.Optional;

/**
 * Tells a {@link SingleInstance} or {@link WithLock} method about its lease and its tick. Inject it as a bean, and call
 * it on the thread that runs the method; on any other thread it throws {@link IllegalStateException}. A reactive or
 * {@code suspend} method does not use the bean, but reads Reactor's context under the key {@code LockContext.class}.
 */
public interface LockContext {

    /**
     * The lease that this method runs under or, if such methods are nested, that of the innermost. Closing it does not
     * release the lock. With several {@link WithLock} on the method, it is held while all are, and has the name and the
     * fencing token of the first.
     */
    Lease lease();

    /**
     * The tick that this run is for, however late it started. For a cron, that is the scheduled instant. For a fixed
     * rate, it is the start of the period that the firing falls in, counting periods from the epoch. It is empty for a
     * fixed delay, and for a direct call other than {@link JobHandle#runTick}.
     */
    Optional<Instant> scheduledAt();

    /** 1 for the first run of a tick, and one more with each retry or rerun of it. */
    default int attempt() {
        return 1;
    }

    /** Which shard of its tick this run is, from 0. */
    default int shard() {
        return 0;
    }

    /** How many shards the tick has. It is the same in every attempt at a tick, and is 1 in a direct call. */
    default int shards() {
        return 1;
    }

    /**
     * Tells operators how far the job's run has got. Call it as often as you like: it never blocks or throws, and the last
     * value is saved at most every 2 s. Outside a job it does nothing.
     *
     * @param total 0 if it is not known
     */
    default void progress(long done, long total) {}
}
