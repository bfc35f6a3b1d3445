package dev.singleinstance.contract;

import dev.singleinstance.testing.Core;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.opentest4j.TestAbortedException;

/** What every store, on every server, must do. Two instances share the store. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StoreContract
        implements ExclusiveClauses,
                WaitingClauses,
                ModeClauses,
                FencingClauses,
                RecordClauses,
                MemberClauses,
                HistoryClauses,
                OperatorClauses {

    private TestAbortedException missingServer;
    private Core first;
    private Core second;
    private final Deque<AutoCloseable> started = new ArrayDeque<>();

    /** Starts the servers, and returns a way to connect an instance to them. */
    abstract Supplier<Core> startStore() throws Exception;

    final <T extends AutoCloseable> T untilTheEnd(T resource) {
        started.push(resource);
        return resource;
    }

    @BeforeAll
    final void connect() throws Exception {
        Supplier<Core> instances;
        try {
            instances = startStore();
        } catch (TestAbortedException e) {
            missingServer = e;
            return;
        }
        first = instances.get().warmedUp();
        second = instances.get().warmedUp();
    }

    /** Thrown per test, because an abort of the whole class is not reported as a skip. */
    @BeforeEach
    final void requireServer() {
        if (missingServer != null) {
            throw missingServer;
        }
    }

    @AfterAll
    final void stop() throws Exception {
        while (!started.isEmpty()) {
            started.pop().close();
        }
    }

    @Override
    public final Core first() {
        return first;
    }

    @Override
    public final Core second() {
        return second;
    }
}
