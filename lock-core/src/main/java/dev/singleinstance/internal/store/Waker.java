package dev.singleinstance.internal.store;

/** How a store reaches a claim that waits. Neither call may block, and either may come late or never. */
public interface Waker {

    /** A hint to ask again. */
    void wake();

    /** The claim has been granted, but only for as long as its place would have lasted. */
    default void handOver() {
        wake();
    }
}
