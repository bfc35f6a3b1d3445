package dev.singleinstance.internal.transaction;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The transaction that Spring opens around a test of {@code JobTester}. It never commits, and jobs run inside it. */
public final class TestsTransaction {

    private static final ThreadLocal<@Nullable String> name = new ThreadLocal<>();

    private TestsTransaction() {}

    /** Until this is undone with null, the transaction of that name on this thread is the test's. */
    public static void expect(@Nullable String transaction) {
        name.set(transaction);
    }

    public static boolean isCurrent() {
        String current = TransactionSynchronizationManager.getCurrentTransactionName();
        return current != null && current.equals(name.get());
    }
}
