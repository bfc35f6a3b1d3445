package dev.singleinstance.test;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.declaration.GuardedMethod;
import java.util.Optional;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Makes the clock wait for an {@code @Async} call of a job or a {@code @Scheduled} method, from before its executor has it until it has returned. */
record AsyncJobs(ObjectProvider<TestTime> time) implements BeanPostProcessor {

    private static final String DONE = AsyncJobs.class.getName();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Advised proxy && !proxy.isFrozen()) {
            Stream.of(proxy.getAdvisors())
                    .filter(advisor -> advisor.getAdvice() instanceof AsyncExecutionInterceptor)
                    .findFirst()
                    .ifPresent(async -> {
                        proxy.addAdvice(proxy.indexOf(async) + 1, (MethodInterceptor) AsyncJobs::onExecutor);
                        proxy.addAdvice(proxy.indexOf(async), (MethodInterceptor) this::onCaller);
                    });
        }
        return bean;
    }

    private @Nullable Object onCaller(MethodInvocation call) throws Throwable {
        GuardedMethod method = GuardedMethod.of(call);
        Optional<SingleInstance> job = method.annotation(SingleInstance.class);
        if (job.isEmpty() && !method.isScheduled()) {
            return call.proceed();
        }
        Runnable done = time.getObject()
                .begin("job "
                        + quote(job.map(SingleInstance::name)
                                .filter(name -> !name.isEmpty())
                                .orElse(method.toString())));
        ((ProxyMethodInvocation) call).setUserAttribute(DONE, done);
        try {
            return call.proceed();
        } catch (Throwable rejected) {
            done.run();
            throw rejected;
        }
    }

    private static @Nullable Object onExecutor(MethodInvocation call) throws Throwable {
        try {
            return call.proceed();
        } finally {
            if (((ProxyMethodInvocation) call).getUserAttribute(DONE) instanceof Runnable done) {
                done.run();
            }
        }
    }
}
