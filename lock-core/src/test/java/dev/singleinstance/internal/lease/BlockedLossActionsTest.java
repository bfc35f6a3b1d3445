package dev.singleinstance.internal.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BlockedLossActionsTest {

    @Test
    void theyKeepOnlySoManyThreadsAndDelayNoInterrupt() {
        CompletableFuture<Boolean> unblocked = new CompletableFuture<>();
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        AtomicInteger ended = new AtomicInteger();
        AtomicInteger interrupted = new AtomicInteger();
        try (SystemTimekeeper time = new SystemTimekeeper()) {
            Core core = Core.on(new MemoryStore(time), time, "a");
            for (int i = 0; i < 300; i++) {
                HeldLease lease = (HeldLease) core.tryLock("lock-" + i, 60_000).orElseThrow();
                lease.onLoss(reason -> {
                    threads.add(Thread.currentThread());
                    unblocked.join();
                    ended.incrementAndGet();
                });
                lease.onLossAtOnce(reason -> interrupted.incrementAndGet());
            }

            core.close();

            await().until(() -> interrupted.get() == 300 && threads.size() >= 64);
            unblocked.complete(true);
            await().until(() -> ended.get() == 300);
            assertThat(threads).hasSize(64);
        }
    }
}
