package dev.singleinstance.testing;

import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import java.time.Instant;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Autowired;

/** The base of a {@link TestApp}'s job beans. */
public abstract class Probe {

    /** A run as it looked from the inside. {@code locked} means that a rival was refused the lock. */
    public record Visit(String name, boolean locked, Optional<Instant> tick, String thread) {}

    @Autowired
    protected LockContext context;

    @Autowired
    protected LockManager locks;

    @Autowired
    protected Seen seen;

    static boolean isFree(LockManager locks, String name) {
        Optional<Lease> lease = locks.tryAcquire(LockRequest.exclusive(name));
        lease.ifPresent(Lease::close);
        return lease.isPresent();
    }

    protected boolean isFree(String name) {
        return isFree(locks, name);
    }

    protected void visit() {
        String name = context.lease().name();
        seen.add(new Visit(
                name,
                !isFree(name),
                context.scheduledAt(),
                Thread.currentThread().getName()));
    }
}
