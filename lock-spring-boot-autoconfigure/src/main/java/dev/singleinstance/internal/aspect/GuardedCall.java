package dev.singleinstance.internal.aspect;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.jpa.OpenSessions;
import dev.singleinstance.internal.transaction.CommitCheck;
import io.micrometer.observation.Observation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** The part of a guarded call that runs on one thread: from entering the method until it returns. */
public final class GuardedCall {

    interface Body {
        @Nullable
        Object proceed() throws Throwable;
    }

    private static final ThreadLocal<@Nullable GuardedCall> innermost = new ThreadLocal<>();

    private final @Nullable GuardedCall outer = innermost.get();
    private final CallContext context;
    private final List<ThreadHold> holds;
    private final List<LossInterrupt> interrupts;

    GuardedCall(CallContext context) {
        this.context = context;
        this.holds = context.holds().stream().map(ThreadHold::of).toList();
        this.interrupts = context.vital().stream()
                .map(hold -> holds.get(context.holds().indexOf(hold)).interrupt())
                .toList();
    }

    static Optional<CallContext> current() {
        return Optional.ofNullable(innermost.get()).map(call -> call.context);
    }

    /** The calls that are running on this thread, innermost first. */
    public static List<CallContext> onThisThread() {
        List<CallContext> calls = new ArrayList<>();
        for (GuardedCall call = innermost.get(); call != null; call = call.outer) {
            calls.add(call.context);
        }
        return calls;
    }

    /** Runs the method for a caller that waits, and finishes the call: when it returns, or when its stage completes. */
    @Nullable
    Object proceed(Timekeeper time) throws Throwable {
        Object result;
        try {
            result = run(context.call().joinPoint()::proceed, null);
        } catch (Throwable failure) {
            Futures.await(context.finish(failure, true));
            throw failure;
        }
        if (!(result instanceof CompletionStage<?> stage)) {
            Futures.await(context.finish(null, true));
            return result;
        }
        ReturnedStage returned = ReturnedStage.of(stage, context, time);
        return context.call().resultType().isInstance(returned) ? returned : result;
    }

    /** Runs the method, and leaves it to the caller to finish the call. */
    @Nullable
    Object run(Body call, @Nullable Observation parent) throws Throwable {
        context.job().ifPresent(job -> job.run().enter());
        boolean granted = false;
        for (ThreadHold hold : holds) {
            granted |= hold.enter();
        }
        Runnable unlabel = context.job().map(LogLabels::of).orElse(() -> {});
        innermost.set(this);
        try {
            interrupts.forEach(LossInterrupt::enter);
            holds.forEach(ThreadHold::joinTransaction);
            try (Observation.Scope scope = context.startObservation(parent).openScope()) {
                if (granted) {
                    OpenSessions.catchUp();
                }
                context.ensureAlive();
                return call.proceed();
            }
        } finally {
            // First what the thread's next task must not inherit, and without iterators: the method may have filled the
            // heap.
            if (outer == null) {
                innermost.remove();
            } else {
                innermost.set(outer);
            }
            for (int i = 0; i < holds.size(); i++) {
                holds.get(i).leave();
            }
            boolean cleared = false;
            for (int i = 0; i < interrupts.size(); i++) {
                cleared |= interrupts.get(i).leave();
            }
            unlabel.run();
            if (cleared) {
                // The interrupt that was cleared may have been an outer call's as well.
                for (GuardedCall running = outer; running != null; running = running.outer) {
                    running.interrupts.forEach(LossInterrupt::sendIfDue);
                }
            }
            for (Hold hold : context.vital()) {
                if (!hold.lease().isHeld()) {
                    // A job does not keep its lock for a caller's transaction, but may have written in it without the
                    // lock.
                    CommitCheck.join(new CommitCheck.NeedsLease(hold.lease()));
                }
            }
        }
    }
}
