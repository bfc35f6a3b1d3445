package dev.singleinstance.internal.aspect;

import dev.singleinstance.internal.declaration.GuardedMethod;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.aspectj.lang.ProceedingJoinPoint;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A call that has reached one of our aspects, and the way on to its method. */
record InterceptedCall(ProceedingJoinPoint joinPoint, ProxyMethodInvocation invocation, GuardedMethod method) {

    static InterceptedCall of(ProceedingJoinPoint joinPoint) {
        ProxyMethodInvocation invocation = (ProxyMethodInvocation) ExposeInvocationInterceptor.currentInvocation();
        return new InterceptedCall(joinPoint, invocation, GuardedMethod.of(invocation));
    }

    Class<?> resultType() {
        return method.method().getReturnType();
    }

    boolean isReactive() {
        return ReactiveMethods.isReactive(method.method());
    }

    /**
     * Whether the caller can be given a stage now, and the method be called later on another thread. It has to stay on
     * this one to be part of a transaction or a guarded call there. Under {@code @Async}, Spring would wait for it anyway.
     */
    boolean canStartLater() {
        return (resultType() == CompletionStage.class || resultType() == CompletableFuture.class)
                && !TransactionSynchronizationManager.isActualTransactionActive()
                && GuardedCall.onThisThread().isEmpty()
                && method.annotation(Async.class).isEmpty()
                && !AnnotatedElementUtils.hasAnnotation(method.type(), Async.class);
    }

    /** Proceeds after the aspect has returned. The aspects further in look for the invocation on their thread. */
    @Nullable
    Object proceedLater() throws Throwable {
        return ExposeInvocationInterceptor.INSTANCE.invoke(
                new ReflectiveMethodInvocation(
                        invocation.getProxy(),
                        invocation.getThis(),
                        invocation.getMethod(),
                        joinPoint.getArgs(),
                        method.type(),
                        List.of()) {
                    @Override
                    public @Nullable Object proceed() throws Throwable {
                        return joinPoint.proceed();
                    }

                    @Override
                    public @Nullable Object getUserAttribute(String key) {
                        return invocation.getUserAttribute(key);
                    }

                    @Override
                    public void setUserAttribute(String key, @Nullable Object value) {
                        invocation.setUserAttribute(key, value);
                    }
                });
    }
}
