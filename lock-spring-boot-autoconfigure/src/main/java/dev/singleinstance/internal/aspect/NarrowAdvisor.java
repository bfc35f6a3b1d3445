package dev.singleinstance.internal.aspect;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ClassFilter;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.annotation.AspectMetadata;
import org.springframework.aop.aspectj.annotation.MetadataAwareAspectInstanceFactory;
import org.springframework.aop.aspectj.annotation.ReflectiveAspectJAdvisorFactory;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.core.annotation.OrderUtils;

/**
 * Applies one of our aspects, but shows its pointcut only the classes that have a guarded method. As a bean, the aspect
 * would have AspectJ examine every method of every bean, which slows the start of a large application by half.
 */
public final class NarrowAdvisor {

    /** Advisors are made before all other beans, so the aspect itself has to wait for its first call. */
    private record LazyAspect(Class<?> type, Supplier<?> instance) implements MetadataAwareAspectInstanceFactory {

        @Override
        public Object getAspectInstance() {
            return requireNonNull(instance.get());
        }

        @Override
        public @Nullable ClassLoader getAspectClassLoader() {
            return type.getClassLoader();
        }

        @Override
        public AspectMetadata getAspectMetadata() {
            return new AspectMetadata(type, type.getName());
        }

        @Override
        public Object getAspectCreationMutex() {
            return this;
        }

        @Override
        public int getOrder() {
            return requireNonNull(OrderUtils.getOrder(type));
        }
    }

    private NarrowAdvisor() {}

    public static <A> PointcutAdvisor of(Class<A> type, Supplier<A> aspect) {
        // Without a lock, which a thread could hold while it waits for Spring's. An aspect made twice does no harm.
        AtomicReference<@Nullable A> made = new AtomicReference<>();
        LazyAspect factory = new LazyAspect(type, () -> {
            if (made.get() == null) {
                made.set(aspect.get());
            }
            return requireNonNull(made.get());
        });
        PointcutAdvisor wide = (PointcutAdvisor)
                new ReflectiveAspectJAdvisorFactory().getAdvisors(factory).get(0);
        ClassFilter guarded = candidate -> !GuardedMethod.allOf(candidate).isEmpty();
        DefaultPointcutAdvisor narrow = new DefaultPointcutAdvisor(
                new ComposablePointcut(guarded).intersection(wide.getPointcut()), wide.getAdvice());
        narrow.setOrder(factory.getOrder());
        return narrow;
    }
}
