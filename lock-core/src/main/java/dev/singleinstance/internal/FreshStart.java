package dev.singleinstance.internal;

/** A bean with state that must not pass from one test method to the next. */
public interface FreshStart {

    /** The context is up, and no test has used it yet, unless this has been called before. */
    default void started() {}

    /**
     * Returns what is to be done after the test.
     *
     * @param transaction the name that the test's transaction has, if it has one
     */
    Runnable beginTest(String transaction);
}
