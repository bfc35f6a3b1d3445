package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.TestJob;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.opentest4j.TestAbortedException;

/** The contract for our own stores. Two instances share the store. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StoreContract implements AllClauses {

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
    public final Instance first() {
        return new Instance(first.store(), first.locks());
    }

    @Override
    public final Instance second() {
        return new Instance(second.store(), second.locks());
    }

    @Clause
    void aTickRunsOnceAlthoughItsLockIsFreeAgain() {
        String job = freshName();
        Instant tick = Instant.now();
        Function<Instant, Firing> at = instant -> new Firing(Trigger.CRON, instant);
        TestJob.finish(first.job(job, 30_000).start(at.apply(tick)).orElseThrow(), null);

        assertThat(second.job(job, 30_000).start(at.apply(tick))).isEmpty();
        TestJob.finish(
                second.job(job, 30_000).start(at.apply(tick.plusSeconds(1))).orElseThrow(), null);
    }
}
