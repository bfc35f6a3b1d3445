package dev.singleinstance.internal.aspect;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.declaration.GuardedMethod;
import dev.singleinstance.internal.declaration.LockMethods;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.lease.ApplicationLocks;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.util.ReflectionUtils;

/** Guards {@code @WithLock} methods: inside a job's claim on its tick, and outside a transaction. */
@Aspect
@Order(Ordered.HIGHEST_PRECEDENCE + 1001)
public final class WithLockAspect {

    private final LockMethods methods;
    private final LockManager locks;
    private final Timekeeper time;

    public WithLockAspect(LockMethods methods, LockManager locks, Timekeeper time) {
        this.methods = methods;
        this.locks = locks;
        this.time = time;
    }

    /** {@link AspectAdvisor} does the matching. */
    @Around("@annotation(dev.singleinstance.WithLock)")
    @SuppressWarnings("FutureReturnValueIgnored") // The proxy returns the stage to the caller.
    public @Nullable Object guard(ProceedingJoinPoint joinPoint) throws Throwable {
        InterceptedCall call = InterceptedCall.of(joinPoint);
        LockMethods.Terms terms = methods.termsOf(call.method());
        if (call.isReactive()) {
            return ReactiveCall.guard(
                    call,
                    (around, giveUp) -> admission(call, terms, terms.request(joinPoint.getArgs()))
                            .admit(around, giveUp),
                    time);
        }
        LockRequest request = terms.request(joinPoint.getArgs());
        Optional<Hold> hold = ThreadHold.reenter(locks, request);
        if (hold.isEmpty()
                && call.canStartLater()
                && (ReactiveMethods.isOnEventLoop() || !terms.maxWait().isZero())) {
            // A method that need not wait keeps its caller's thread, and all that is bound to that.
            if (!ReactiveMethods.isOnEventLoop()) {
                hold = ApplicationLocks.tryBeforeWaiting(locks, request)
                        .map(lease -> Hold.ofLock(locks, request, lease, time));
            }
            if (hold.isEmpty()) {
                return ReturnedStage.later(admission(call, terms, request), time);
            }
        }
        CallContext context = new CallContext(
                call,
                hold.isPresent() ? hold.get() : acquire(request, terms.maxWait(), call.method()),
                Caller.THREAD.firing(),
                terms.interruptOnLoss());
        return new GuardedCall(context).proceed(time);
    }

    private Admission admission(InterceptedCall call, LockMethods.Terms terms, LockRequest request) {
        return (around, giveUp) -> {
            Optional<Firing> firing = around.firing();
            return around.reenter(locks, request)
                    .map(CompletableFuture::completedFuture)
                    .orElseGet(() -> ApplicationLocks.acquire(locks, request, terms.maxWait(), giveUp, time)
                            .thenApply(lease -> holdOf(lease, request, terms.maxWait())))
                    .thenApply(hold -> Optional.of(new CallContext(call, hold, firing, terms.interruptOnLoss())));
        };
    }

    private Hold acquire(LockRequest request, Duration maxWait, GuardedMethod method) throws InterruptedException {
        try {
            return holdOf(
                    maxWait.isZero() ? locks.tryAcquire(request) : locks.tryAcquire(request, maxWait),
                    request,
                    maxWait);
        } catch (InterruptedException e) {
            if (ReflectionUtils.declaresException(method.method(), InterruptedException.class)) {
                throw e;
            }
            Thread.currentThread().interrupt();
            throw new LockBusyException("The wait for the lock " + quote(request.name()) + " was interrupted");
        }
    }

    private Hold holdOf(Optional<Lease> lease, LockRequest request, Duration maxWait) {
        return Hold.ofLock(
                locks,
                request,
                lease.orElseThrow(() -> new LockBusyException(
                        "The lock " + quote(request.name()) + " was still busy after " + maxWait.toMillis() + " ms")),
                time);
    }
}
