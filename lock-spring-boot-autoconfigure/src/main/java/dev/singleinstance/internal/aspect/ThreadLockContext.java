package dev.singleinstance.internal.aspect;

import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import java.time.Instant;
import java.util.Optional;

/** Answers from the guarded call that is running on the asking thread. */
public final class ThreadLockContext implements LockContext {

    @Override
    public Lease lease() {
        return current().lease();
    }

    @Override
    public Optional<Instant> scheduledAt() {
        return current().scheduledAt();
    }

    @Override
    public int attempt() {
        return current().attempt();
    }

    @Override
    public int shard() {
        return current().shard();
    }

    @Override
    public int shards() {
        return current().shards();
    }

    @Override
    public void progress(long done, long total) {
        GuardedCall.current().ifPresent(call -> call.progress(done, total));
    }

    private static CallContext current() {
        return GuardedCall.current()
                .orElseThrow(() -> new IllegalStateException("No guarded method is running on this thread. "
                        + "A call from within the same bean bypasses the proxy, and with it the lock. "
                        + "Reactive and suspend methods find their LockContext in Reactor's context."));
    }
}
