package dev.singleinstance;

import java.util.function.Consumer;

/**
 * A lock that you hold. It is renewed in the background until you close it or it is lost. It belongs to this object and
 * not to a thread, so any thread may use it.
 */
public interface Lease extends AutoCloseable {

    /** The name of the lock. */
    String name();

    /** Whether the lock is still held. It does no I/O, so it is cheap to call in a loop. Once false, it stays false. */
    boolean isHeld();

    /**
     * Throws unless {@link #isHeld()} is true. Call it before work that must not be done without the lock.
     *
     * @throws LockLostException if the lease was lost or closed
     */
    void ensureHeld();

    /**
     * Returns a number that is higher than that of every earlier holder that this lease conflicts with, on this store.
     * Send it with each write to the resource that the lock guards, and have the resource refuse a number lower than
     * the highest that it has seen. That stops a former holder that does not yet know of its loss.
     *
     * <p>The first call asks the store, and later calls return the same number.
     *
     * @throws LockLostException from the first call, if the lease is no longer held
     * @throws LockStoreException from the first call, if the store failed or did not answer
     */
    long fencingToken();

    /**
     * Runs the action once, on a background thread, when the lease is lost, or right away if it has been lost already.
     * Closing the lease does not count as a loss. A transaction in the action is not rolled back for the loss, so this
     * is where a job can record that it stopped.
     */
    void onLoss(Consumer<LossReason> action);

    /** Releases the lock. Any thread may call it, any number of times. It throws nothing. */
    @Override
    void close();
}
