package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.LossReason;
import dev.singleinstance.internal.lease.HeldLease;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * What a run holds.
 *
 * @param permit what counts it towards its job's {@code maxConcurrent}
 */
record RunLocks(HeldLease lease, Optional<HeldLease> permit) {

    boolean areHeld() {
        return lease.isHeld() && permit.map(HeldLease::isHeld).orElse(true);
    }

    void keep() {
        lease.keep();
        permit.ifPresent(HeldLease::keep);
    }

    /** Needs no memory. */
    void keepBriefly() {
        lease.keepBriefly();
        if (permit.isPresent()) {
            permit.get().keepBriefly();
        }
    }

    /** With either, both are lost. A method that hangs must not keep its permit, and so other keys waiting, for ever. */
    void onLapse(Consumer<LossReason> action) {
        lease.onLapse(reason -> {
            permit.ifPresent(held -> held.lose(reason));
            action.accept(reason);
        });
        permit.ifPresent(held -> held.onLapse(lease::lose));
    }

    /** Never fails. */
    CompletableFuture<?> release() {
        return CompletableFuture.allOf(
                lease.release(), permit.map(HeldLease::release).orElseGet(() -> completedFuture(null)));
    }
}
