package dev.singleinstance.internal.aspect;

import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import dev.singleinstance.internal.job.run.Firing;
import io.micrometer.observation.Observation;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One call of a guarded method, from the grant of its lock until {@link #finish}. It is the {@code LockContext} in
 * Reactor's context, and the one that the bean asks on the method's thread.
 */
public final class CallContext implements LockContext {

    private static final Log log = LogFactory.getLog(CallContext.class);

    private final InterceptedCall call;
    private final List<Hold> holds;
    private final Lease lease;
    private final Optional<Firing> firing;
    private final Optional<JobCall> job;
    private final List<Hold> vital;
    private final Supplier<Observation> observing;
    private final Consumer<Throwable> onFailure;
    private volatile Observation observation = Observation.NOOP;

    /** A {@code @WithLock} call, which has the firing of the job that it is part of, if any. */
    CallContext(InterceptedCall call, List<Hold> holds, Optional<Firing> firing, List<Hold> vital) {
        this(call, holds, firing, Optional.empty(), vital, () -> Observation.NOOP, failure -> {});
    }

    /** The call must count as a user of the holds already. */
    CallContext(
            InterceptedCall call,
            List<Hold> holds,
            Optional<Firing> firing,
            Optional<JobCall> job,
            List<Hold> vital,
            Supplier<Observation> observing,
            Consumer<Throwable> onFailure) {
        this.call = call;
        this.holds = holds;
        this.lease = new BorrowedLease(holds.stream().map(Hold::lease).toList());
        this.firing = firing;
        this.job = job;
        this.vital = vital;
        this.observing = observing;
        this.onFailure = onFailure;
    }

    @Override
    public Lease lease() {
        return lease;
    }

    @Override
    public Optional<Instant> scheduledAt() {
        return firing.flatMap(Firing::tick);
    }

    @Override
    public int attempt() {
        return firing.map(Firing::attempt).orElse(1);
    }

    @Override
    public int shard() {
        return firing.map(Firing::shard).orElse(0);
    }

    @Override
    public int shards() {
        return firing.map(Firing::shards).orElse(1);
    }

    @Override
    public void progress(long done, long total) {
        firing.ifPresent(own -> own.progress(done, total));
    }

    InterceptedCall call() {
        return call;
    }

    /** In the order of the annotations. */
    public List<Hold> holds() {
        return holds;
    }

    Optional<Firing> firing() {
        return firing;
    }

    /** Throws if it is a job that a test has crashed. */
    public void ensureAlive() {
        job.ifPresent(own -> own.run().ensureAlive());
    }

    /** Empty for a {@code @WithLock} call. */
    Optional<JobCall> job() {
        return job;
    }

    /** The holds whose loss stops the call. */
    public List<Hold> vital() {
        return vital;
    }

    Observation observation() {
        return observation;
    }

    /** Without a parent, it takes the one on this thread. */
    Observation startObservation(@Nullable Observation parent) {
        Observation next = observing.get();
        observation = (parent == null ? next : next.parentObservation(parent)).start();
        return observation;
    }

    /** To be called once, when the method's work has ended. Otherwise like {@link Hold#leave}. */
    CompletableFuture<?> finish(@Nullable Throwable failure, boolean mayBlock) {
        if (failure != null) {
            onFailure.accept(failure);
        }
        CompletableFuture<?> left;
        try {
            (failure == null ? observation : observation.error(failure)).stop();
        } catch (RuntimeException | Error e) {
            log.error("An observation handler failed at the end of " + call.method(), e);
        } finally {
            left = Hold.leaveAll(holds, mayBlock);
        }
        return left;
    }
}
