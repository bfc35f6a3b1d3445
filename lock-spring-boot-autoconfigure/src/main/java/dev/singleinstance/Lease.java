package dev.singleinstance;

import java.util.function.Consumer;

/** A hold on a lock, renewed until it is closed or lost. The handle owns it, not the thread. */
public interface Lease extends AutoCloseable {

    /** The name of the lock. */
    String name();

    /** Whether the lock is still ours. Does no I/O. Once false, it stays false. */
    boolean isHeld();

    /**
     * Checks {@link #isHeld()}.
     *
     * @throws LockLostException if the lease was lost or closed
     */
    void ensureHeld();

    /**
     * A number above that of every earlier conflicting holder on this store. Give it to the resource that the lock
     * guards, which refuses a lower one than it has seen. The first call asks the store; later ones return the same.
     *
     * @throws LockLostException from the first call, if the lease is no longer held
     * @throws LockStoreException from the first call, if the store could not be asked
     */
    long fencingToken();

    /** Runs the action once, on a background thread, when the lease is lost or if it already was. Closing is no loss.
     */
    void onLoss(Consumer<LossReason> action);

    /** Releases the lock. Any thread may call it, any number of times. It throws nothing. */
    @Override
    void close();
}
