package dev.singleinstance.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Eight threads contend with every kind of step, and check each result. No step may fail. */
final class Drill {

    private static final int THREADS = 8;
    private static final int ROUNDS = 4;
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final MemberStore.Listing DUE = new MemberStore.Listing(Optional.of(Instant.EPOCH), true, false);

    private final String name = UUID.randomUUID().toString();
    private final AtomicInteger writers = new AtomicInteger();
    private final AtomicLong lastToken = new AtomicLong();
    private final Queue<String> keysTaken = new ConcurrentLinkedQueue<>();

    private Drill() {}

    static void on(Core... fleet) throws Exception {
        Drill drill = new Drill();
        Threads.inParallel(THREADS, thread -> {
            Core core = fleet[thread % fleet.length];
            for (int round = 0; round < ROUNDS; round++) {
                drill.queueForOneLock(core.locks());
                drill.holdAlone(core.store(), thread);
                drill.addOneToTheRecord(core.store());
                drill.addAndTakeAKey(core.store(), thread + "-" + round);
            }
        });
        drill.checkTotals(fleet[0].store());
    }

    private void queueForOneLock(LockManager locks) throws InterruptedException {
        try (Lease lease =
                locks.tryAcquire(LockRequest.exclusive(name), PATIENCE).orElseThrow()) {
            assertThat(writers.incrementAndGet()).as("exclusive holders").isOne();
            assertThat(lease.fencingToken()).isGreaterThan(lastToken.getAndSet(lease.fencingToken()));
            writers.decrementAndGet();
        }
        try (Lease lease = locks.tryAcquire(LockRequest.shared(name), PATIENCE).orElseThrow()) {
            lease.fencingToken();
            assertThat(writers).as("exclusive holders beside a shared one").hasValue(0);
        }
    }

    private void holdAlone(LockStore store, int thread) {
        Claim claim = new Claim(LockRequest.exclusive(name + thread), PATIENCE, "drill");
        assertThat(store.acquire(claim).join()).isTrue();
        assertThat(store.renew(claim).join()).isTrue();
        assertThat(store.lockNames(10_000).join().names()).contains(claim.name());
        store.release(claim).join();
        assertThat(store.isBusy(claim.name()).join()).isFalse();
    }

    private void addOneToTheRecord(LockStore store) {
        Optional<String> seen;
        do {
            seen = store.readRecord(name).join();
        } while (!store.writeRecord(name, seen.orElse(null), seen.orElse("") + "+", true)
                .join());
        assertThat(store.appendHistory(name, "entry", 3).join()).isTrue();
    }

    private void addAndTakeAKey(LockStore store, String key) {
        assertThat(store.writeMember(JobId.key(name, key), null, "text", DUE, false)
                        .join())
                .isTrue();
        takeKeys(store, 2);
    }

    private void takeKeys(LockStore store, int limit) {
        Instant now = Instant.ofEpochSecond(1);
        keysTaken.addAll(store.takeDue(name, JobId.Kind.KEY, now, limit, now.plusSeconds(1))
                .join()
                .records()
                .keySet());
    }

    private void checkTotals(LockStore store) {
        int total = THREADS * ROUNDS;
        takeKeys(store, total);
        assertThat(store.readRecord(name).join()).contains("+".repeat(total));
        assertThat(store.readHistory(name, 3).join().orElseThrow()).hasSize(3);
        assertThat(keysTaken)
                .hasSize(total)
                .containsExactlyInAnyOrderElementsOf(
                        store.listKeys(name, false, "", total).join());
        keysTaken.forEach(key -> assertThat(
                        store.deleteMember(JobId.key(name, key), "text").join())
                .isTrue());
    }
}
