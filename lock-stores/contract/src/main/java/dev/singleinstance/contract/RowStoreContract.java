package dev.singleinstance.contract;

import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.row.RowLockStore;
import dev.singleinstance.spi.RowStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/**
 * The tests of a {@link RowStore}. Extend it in a JUnit Jupiter test, and implement its one method:
 *
 * <pre>{@code
 * class MyStoreTest extends RowStoreContract {
 *     protected RowStore newStore() {
 *         return new MyStore(client);
 *     }
 * }
 * }</pre>
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class RowStoreContract implements AllClauses {

    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private final SystemTimekeeper time = new SystemTimekeeper();
    private final List<Instance> instances = new ArrayList<>();

    protected RowStoreContract() {}

    /** Is called twice, for two instances of an application. Both stores must be on the same database. */
    protected abstract RowStore newStore() throws Exception;

    @BeforeAll
    final void connectTwoInstances() throws Exception {
        String prefix = UUID.randomUUID() + ":";
        for (String name : List.of("first", "second")) {
            RowLockStore store = new RowLockStore(newStore(), prefix, TIMEOUT, time);
            store.verify();
            LeaseManager leases =
                    new LeaseManager(new StoreCalls(store, time, TIMEOUT), time, Duration.ofSeconds(30), name);
            instances.add(new Instance(store, leases.forApplication()));
        }
    }

    @AfterAll
    final void disconnectTwoInstances() {
        instances.forEach(instance -> instance.store().close());
        time.close();
    }

    @Override
    public final Instance first() {
        return instances.get(0);
    }

    @Override
    public final Instance second() {
        return instances.get(1);
    }
}
