package dev.singleinstance.internal.aspect;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.declaration.GuardedMethod;
import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.annotation.AspectMetadata;
import org.springframework.aop.aspectj.annotation.MetadataAwareAspectInstanceFactory;
import org.springframework.aop.aspectj.annotation.ReflectiveAspectJAdvisorFactory;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.annotation.OrderUtils;

/**
 * Applies one of our aspects to the methods on which Spring finds its annotation: directly, composed or inherited, as it
 * finds {@code @Scheduled}. As a bean, the aspect would see only the first kind, and AspectJ would examine every method of
 * every bean for it, which slows the start of a large application by half.
 */
public final class AspectAdvisor {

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

    private AspectAdvisor() {}

    public static <A> PointcutAdvisor of(Predicate<GuardedMethod> isAnnotated, Class<A> type, Supplier<A> aspect) {
        // Without a lock, which a thread could hold while it waits for Spring's. An aspect made twice does no harm.
        AtomicReference<@Nullable A> made = new AtomicReference<>();
        LazyAspect factory = new LazyAspect(type, () -> {
            if (made.get() == null) {
                made.set(aspect.get());
            }
            return requireNonNull(made.get());
        });
        StaticMethodMatcherPointcut guarded = new StaticMethodMatcherPointcut() {
            @Override
            public boolean matches(Method method, Class<?> target) {
                return isAnnotated.test(GuardedMethod.of(target, method));
            }
        };
        guarded.setClassFilter(candidate -> !GuardedMethod.allOf(candidate).isEmpty());
        DefaultPointcutAdvisor advisor = new DefaultPointcutAdvisor(
                guarded,
                new ReflectiveAspectJAdvisorFactory()
                        .getAdvisors(factory)
                        .get(0)
                        .getAdvice());
        advisor.setOrder(factory.getOrder());
        return advisor;
    }
}
