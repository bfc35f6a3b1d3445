package dev.singleinstance.internal.aspect;

import dev.singleinstance.Lease;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Timekeeper;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call of a guarded method under its lease. It is also that lease as the method sees it, which closing leaves held. */
final class GuardedCall implements Lease {

    interface Body {
        @Nullable
        Object proceed() throws Throwable;
    }

    private static final ThreadLocal<@Nullable GuardedCall> innermost = new ThreadLocal<>();

    private final @Nullable GuardedCall outer = innermost.get();
    private final Lease lease;
    private final Optional<Instant> scheduledAt;
    private final Timekeeper time;
    private @Nullable Thread running;
    private boolean interrupted;

    GuardedCall(Lease lease, Optional<Instant> scheduledAt, Timekeeper time) {
        this.lease = lease;
        this.scheduledAt = scheduledAt;
        this.time = time;
    }

    static GuardedCall current() {
        GuardedCall call = innermost.get();
        if (call == null) {
            throw new IllegalStateException("No guarded method is running on this thread. "
                    + "A call from within the same bean bypasses the proxy, and with it the lock.");
        }
        return call;
    }

    static Optional<Instant> enclosingTick() {
        return Optional.ofNullable(innermost.get()).flatMap(GuardedCall::scheduledAt);
    }

    /** The call on this thread that holds the lock of that name. */
    static Optional<Lease> enclosing(String name) {
        GuardedCall call = innermost.get();
        while (call != null && !call.name().equals(name)) {
            call = call.outer;
        }
        return Optional.ofNullable(call);
    }

    Optional<Instant> scheduledAt() {
        return scheduledAt;
    }

    /** Runs the method, and calls {@code finish} once with what it threw: when it returns, or when its stage completes. */
    @Nullable
    Object proceed(Body call, Class<?> resultType, boolean interruptOnLoss, Consumer<@Nullable Throwable> finish)
            throws Throwable {
        Object result;
        try {
            result = onThisThread(call, interruptOnLoss);
        } catch (Throwable failure) {
            finish.accept(failure);
            throw failure;
        }
        if (!(result instanceof CompletionStage<?> stage)) {
            finish.accept(null);
            return result;
        }
        CompletableFuture<@Nullable Object> finished = new CompletableFuture<>();
        // Finishing waits for the store, which must not hold up whatever thread completes the stage.
        var unused = stage.whenComplete((value, failure) -> time.offload(() -> {
            finish.accept(failure);
            if (failure == null) {
                finished.complete(value);
            } else {
                finished.completeExceptionally(failure);
            }
        }));
        return resultType.isInstance(finished) ? finished : result;
    }

    private @Nullable Object onThisThread(Body call, boolean interruptOnLoss) throws Throwable {

        innermost.set(this);
        try {
            if (interruptOnLoss && !isCoveredFromOutside()) {
                enter();
                lease.onLoss(reason -> interrupt());
            }
            return call.proceed();
        } finally {
            leave();
            if (outer == null) {
                innermost.remove();
            } else {
                innermost.set(outer);
                outer.repeatInterrupt(interrupted);
            }
        }
    }

    /** A re-entrant call leaves the interrupt to the outer one, so that a loop of them adds no action each time. */
    private boolean isCoveredFromOutside() {
        for (GuardedCall call = outer; call != null; call = call.outer) {
            if ((call.lease.equals(lease) || call.equals(lease)) && call.interrupts()) {
                return true;
            }
        }
        return false;
    }

    private synchronized boolean interrupts() {
        return running != null;
    }

    private synchronized void enter() {
        running = Thread.currentThread();
    }

    private synchronized void interrupt() {
        if (running != null) {
            interrupted = true;
            running.interrupt();
        }
    }

    /** Under the same monitor as the interrupt, so that it cannot reach the thread's next task. */
    private synchronized void leave() {
        running = null;
        if (interrupted) {
            Thread.interrupted();
        }
    }

    /** An inner call that cleared its own interrupt may have cleared ours with it. */
    private void repeatInterrupt(boolean cleared) {
        if (cleared && !lease.isHeld()) {
            interrupt();
        }
    }

    @Override
    public String name() {
        return lease.name();
    }

    @Override
    public boolean isHeld() {
        return lease.isHeld();
    }

    @Override
    public void ensureHeld() {
        lease.ensureHeld();
    }

    @Override
    public long fencingToken() {
        return lease.fencingToken();
    }

    @Override
    public void onLoss(Consumer<LossReason> action) {
        lease.onLoss(action);
    }

    @Override
    public void close() {}
}
