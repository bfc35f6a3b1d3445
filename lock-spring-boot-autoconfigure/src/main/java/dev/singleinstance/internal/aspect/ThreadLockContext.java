package dev.singleinstance.internal.aspect;

import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import java.time.Instant;
import java.util.Optional;

/** Answers from the guarded call that is running on the asking thread. */
public final class ThreadLockContext implements LockContext {

    @Override
    public Lease lease() {
        return GuardedCall.current();
    }

    @Override
    public Optional<Instant> scheduledAt() {
        return GuardedCall.current().scheduledAt();
    }
}
