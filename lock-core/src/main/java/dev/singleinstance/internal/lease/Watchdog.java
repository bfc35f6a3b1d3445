package dev.singleinstance.internal.lease;

import static java.util.stream.Collectors.groupingBy;

import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Renews leases and notices their expiry. It sweeps all of them at short intervals, so that taking and closing a lease
 * touch no timer. It only starts I/O, and never waits for it.
 */
final class Watchdog {

    /** Well inside the margin of the shortest ttl. */
    private static final Duration SWEEP = Duration.ofMillis(25);

    private static final int SMALLEST_BATCH = 16;
    private static final int LARGEST_BATCH = 200;

    /** What leases must share for the store to renew them in one call. */
    private record Batch(Duration ttl, OptionalInt renewalGroup) {}

    private final LockCalls calls;
    private final Timekeeper time;
    private final Consumer<Boolean> renewalEnded;
    private final Set<HeldLease> leases = ConcurrentHashMap.newKeySet();
    private final Alarm alarm;

    Watchdog(LockCalls calls, Timekeeper time, Consumer<Boolean> renewalEnded) {
        this.calls = calls;
        this.time = time;
        this.renewalEnded = renewalEnded;
        this.alarm = new Alarm(time, this::sweep);
    }

    void watch(HeldLease lease) {
        leases.add(lease);
        planSweep();
    }

    void forget(HeldLease lease) {
        leases.remove(lease);
    }

    Set<HeldLease> leases() {
        return leases;
    }

    private void planSweep() {
        alarm.ringBy(time.nanoTime() + SWEEP.toNanos());
    }

    private void sweep() {

        if (!leases.isEmpty()) {
            planSweep();
        }
        long now = time.nanoTime();
        // All are looked at before any is sent, so that sending delays no word of a loss.
        List<HeldLease> due =
                leases.stream().filter(lease -> lease.beginRenewal(now)).toList();
        Map<Batch, List<HeldLease>> batches = due.stream()
                .collect(groupingBy(lease -> new Batch(lease.claim().ttl(), calls.renewalGroup(lease.claim()))));
        batches.forEach((batch, alike) -> {
            if (batch.renewalGroup().isEmpty() || alike.size() < SMALLEST_BATCH) {
                alike.forEach(this::renew);
                return;
            }
            for (int from = 0; from < alike.size(); from += LARGEST_BATCH) {
                renewTogether(alike.subList(from, Math.min(from + LARGEST_BATCH, alike.size())));
            }
        });
    }

    private void renewTogether(List<HeldLease> batch) {
        long sentAt = time.nanoTime();
        var unused = calls.renewTogether(batch.stream().map(HeldLease::claim).toList())
                .whenComplete((renewed, failure) -> {
                    for (int i = 0; i < batch.size(); i++) {
                        if (failure == null && !renewed.get(i)) {
                            renew(batch.get(i));
                        } else {
                            settle(batch.get(i), sentAt, failure == null, failure);
                        }
                    }
                });
    }

    private void renew(HeldLease lease) {
        long sentAt = time.nanoTime();
        var unused = calls.renew(lease.claim())
                .whenComplete((renewed, failure) -> settle(lease, sentAt, Boolean.TRUE.equals(renewed), failure));
    }

    private void settle(HeldLease lease, long sentAt, boolean renewed, @Nullable Throwable failure) {
        if (failure != null) {
            lease.renewalFailed();
        } else if (renewed) {
            lease.renewed(sentAt);
        } else if (!lease.renewalRefused()) {
            return;
        }
        renewalEnded.accept(failure == null && renewed);
    }
}
