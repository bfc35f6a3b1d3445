package com.example.billing.soak;

import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Puts an instance's starter and scheduler on the {@link FastClock}. Leases and Redis stay on real time. */
final class OnFastClock {

    @Bean
    static BeanPostProcessor fastTimekeeper(Environment environment) {
        FastClock clock = clockOf(environment);
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (!(bean instanceof Timekeeper)) {
                    return bean;
                }
                ProxyFactory proxy = new ProxyFactory(bean);
                proxy.addAdvice((MethodInterceptor)
                        call -> call.getMethod().getReturnType() == Instant.class ? clock.instant() : call.proceed());
                return proxy.getProxy();
            }
        };
    }

    @Bean
    static ThreadPoolTaskScheduler taskScheduler(Environment environment) {
        FastClock clock = clockOf(environment);
        ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler() {
            @Override
            protected ScheduledExecutorService createExecutor(
                    int size, ThreadFactory threads, RejectedExecutionHandler onRejected) {
                return new ScheduledThreadPoolExecutor(size, threads, onRejected) {
                    @Override
                    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
                        Duration real = clock.realTimeFor(Duration.ofNanos(unit.toNanos(delay)));
                        return super.schedule(task, real.toNanos(), TimeUnit.NANOSECONDS);
                    }
                };
            }
        };
        scheduler.setClock(clock.clock());
        scheduler.setPoolSize(2);
        return scheduler;
    }

    private static FastClock clockOf(Environment environment) {
        return new FastClock(
                Instant.parse(environment.getRequiredProperty("soak.origin")),
                LocalDate.parse(environment.getRequiredProperty("soak.first-day")));
    }
}
