package dev.singleinstance.internal.aspect;

import dev.singleinstance.LockManager;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.declaration.LockMethods;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import java.util.Optional;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Guards {@code @WithLock} methods: inside a job's run, and outside a transaction. */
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
        if (call.isReactive()) {
            return ReactiveCall.guard(
                    call,
                    (around, giveUp) -> admission(call, taking(call, around)).admit(around, giveUp),
                    time);
        }
        LockTaking taking = taking(call, Caller.THREAD);
        if (!taking.hasReentered() && call.canStartLater() && (ReactiveMethods.isOnEventLoop() || taking.mayWait())) {
            // A method that need not wait keeps its caller's thread, and all that is bound to that.
            if (!ReactiveMethods.isOnEventLoop()) {
                taking.takeFree();
            }
            if (!taking.hasAll()) {
                return ReturnedStage.later(admission(call, taking), time);
            }
        }
        taking.take(call.method());
        return new GuardedCall(taking.contextOf(call)).proceed(time);
    }

    private LockTaking taking(InterceptedCall call, Caller caller) {
        return new LockTaking(
                locks,
                time,
                caller,
                methods.needsOf(call.method(), call.joinPoint().getArgs()));
    }

    private static Admission admission(InterceptedCall call, LockTaking taking) {
        return (around, giveUp) -> taking.takeLater(giveUp).thenApply(all -> Optional.of(taking.contextOf(call)));
    }
}
