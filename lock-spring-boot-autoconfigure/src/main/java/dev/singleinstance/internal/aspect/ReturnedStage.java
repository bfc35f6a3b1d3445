package dev.singleinstance.internal.aspect;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * What the caller gets in place of a guarded method's own stage. It completes as that does, once the lock is released.
 *
 * <p>A cancel is not passed on. It would complete a {@code CompletableFuture} at once, and so release the lock, while the
 * task behind it runs on.
 */
final class ReturnedStage extends CompletableFuture<@Nullable Object> {

    private final Timekeeper time;

    private ReturnedStage(Timekeeper time) {
        this.time = time;
    }

    static ReturnedStage of(CompletionStage<?> own, CallContext context, Timekeeper time) {
        ReturnedStage returned = new ReturnedStage(time);
        returned.follow(own, context);
        return returned;
    }

    /** For a method that is yet to be called. That happens on a background thread, once it has its lock. */
    static ReturnedStage later(Admission admission, Timekeeper time) {
        ReturnedStage returned = new ReturnedStage(time);
        // A caller that cancels the stage or lets it time out no longer waits for the lock.
        var unused = admission
                .admit(Caller.THREAD, returned)
                .whenCompleteAsync(
                        (context, failure) -> {
                            if (failure == null && context.isPresent()) {
                                returned.follow(returned.call(context.get()), context.get());
                            } else {
                                returned.settle(null, failure == null ? null : Futures.cause(failure));
                            }
                        },
                        time::offload);
        return returned;
    }

    private CompletionStage<?> call(CallContext context) {
        if (isDone()) {
            return failedFuture(new CancellationException("The caller stopped waiting"));
        }
        try {
            Object own = new GuardedCall(context).run(context.call()::proceedLater, null);
            return own instanceof CompletionStage<?> stage ? stage : completedFuture(null);
        } catch (Throwable failure) {
            return failedFuture(failure);
        }
    }

    private void follow(CompletionStage<?> own, CallContext context) {
        // The release completes on the store's thread, where the caller's next steps must not run.
        var unusedEnd = own.whenComplete((value, failure) -> {
            var unused = context.finish(failure, false)
                    .whenCompleteAsync((released, ignored) -> settle(value, failure), time::offload);
        });
    }

    private void settle(@Nullable Object value, @Nullable Throwable failure) {
        if (failure == null) {
            complete(value);
        } else {
            completeExceptionally(failure);
        }
    }
}
