package dev.singleinstance.internal.aspect;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.Lease;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Text;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** The leases of a guarded method, as the one that it sees. Closing it leaves them held. */
final class BorrowedLease implements Lease {

    private final List<Lease> leases;

    BorrowedLease(List<Lease> leases) {
        this.leases = leases;
    }

    @Override
    public String name() {
        return leases.get(0).name().replace(Text.BEFORE_KEY, "/");
    }

    @Override
    public boolean isHeld() {
        return leases.stream().allMatch(Lease::isHeld);
    }

    @Override
    public void ensureHeld() {
        leases.forEach(Lease::ensureHeld);
    }

    @Override
    public long fencingToken() {
        return leases.get(0).fencingToken();
    }

    @Override
    public void onLoss(Consumer<LossReason> action) {
        requireNonNull(action, "action");
        AtomicBoolean told = new AtomicBoolean();
        leases.forEach(lease -> lease.onLoss(reason -> {
            if (!told.getAndSet(true)) {
                action.accept(reason);
            }
        }));
    }

    @Override
    public void close() {}
}
