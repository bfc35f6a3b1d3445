package dev.singleinstance.internal.declaration;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobKey;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.WithLocks;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** An annotated method of a bean's class, and the checks that a proxy can really guard it. */
public record GuardedMethod(Class<?> type, Method method) {

    private static final ClassValue<List<GuardedMethod>> BY_TYPE = new ClassValue<>() {
        @Override
        protected List<GuardedMethod> computeValue(Class<?> type) {
            if (!AnnotationUtils.isCandidateClass(type, SingleInstance.class)) {
                return List.of();
            }
            ReflectionUtils.MethodFilter guarded =
                    method -> AnnotatedElementUtils.hasAnnotation(method, SingleInstance.class)
                            || AnnotatedElementUtils.hasAnnotation(method, WithLock.class)
                            || AnnotatedElementUtils.hasAnnotation(method, WithLocks.class);
            return MethodIntrospector.selectMethods(type, guarded).stream()
                    .map(method -> new GuardedMethod(type, method))
                    .toList();
        }
    };

    public static List<GuardedMethod> allOf(Class<?> beanType) {
        return BY_TYPE.get(ClassUtils.getUserClass(beanType));
    }

    public static GuardedMethod of(MethodInvocation invocation) {
        return of(requireNonNull(invocation.getThis()).getClass(), invocation.getMethod());
    }

    public static GuardedMethod of(Class<?> beanType, Method called) {
        Class<?> type = ClassUtils.getUserClass(beanType);
        return new GuardedMethod(type, AopUtils.getMostSpecificMethod(called, type));
    }

    public <A extends Annotation> Optional<A> annotation(Class<A> kind) {
        return Optional.ofNullable(AnnotatedElementUtils.findMergedAnnotation(method, kind));
    }

    /**
     * Its {@code @WithLock} annotations, direct or composed. Those of a method that it overrides count only if it has none of
     * its own.
     */
    public List<WithLock> locks() {
        List<MergedAnnotation<WithLock>> all = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY).stream(
                        WithLock.class)
                .toList();
        return all.stream()
                .filter(lock -> lock.getAggregateIndex() == all.get(0).getAggregateIndex())
                .map(MergedAnnotation::synthesize)
                .toList();
    }

    public boolean isScheduled() {
        return annotation(Scheduled.class).isPresent()
                || annotation(Schedules.class).isPresent();
    }

    boolean hasScheduledCron() {
        return AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class).stream()
                .anyMatch(scheduled -> !scheduled.cron().isEmpty());
    }

    /** Whether its parameter is a {@link JobKey}, here or where the method is inherited from. */
    public boolean isKeyed() {
        boolean keyed = method.getParameterCount() > 0
                && Stream.of(new AnnotatedMethod(method).getMethodParameters())
                        .anyMatch(parameter -> parameter.hasParameterAnnotation(JobKey.class));
        refuseIf(
                keyed && (method.getParameterCount() > (KotlinDetector.isSuspendingFunction(method) ? 2 : 1)),
                "its @JobKey is not on its only parameter",
                "Pass only the key, and look up the rest by it.");
        return keyed;
    }

    /** Each of these would run unguarded on every instance, or outlive its lock, without any error. */
    public void checkSignature() {
        int modifiers = method.getModifiers();
        refuseIf(Modifier.isStatic(modifiers), "it is static", "Make it an instance method of a bean.");
        refuseIf(Modifier.isPrivate(modifiers), "it is private", "Make it package-private or public.");
        refuseIf(Modifier.isFinal(modifiers), "it is final", "Remove 'final' (in Kotlin, add 'open').");
        refuseIf(
                Modifier.isFinal(type.getModifiers()),
                "its class is final",
                "Remove 'final' from the class (in Kotlin, add 'open').");
        refuseIf(
                !Modifier.isPublic(modifiers)
                        && !Modifier.isProtected(modifiers)
                        && !method.getDeclaringClass().getPackageName().equals(type.getPackageName()),
                "it is package-private and inherited from another package",
                "Make it protected or public.");
        refuseIf(
                KotlinDetector.isSuspendingFunction(method) && !ReactiveMethods.HAS_COROUTINE_BRIDGE,
                "it is a suspend function, and without two libraries Spring cannot tell when its work ends",
                "Add the dependencies org.jetbrains.kotlinx:kotlinx-coroutines-reactor and org.jetbrains.kotlin:kotlin-reflect.");
        ReactiveMethods.adapterOf(method).ifPresent(adapter -> {
            String returns = "it returns " + method.getReturnType().getName();
            refuseIf(
                    !adapter.getDescriptor().isDeferred() || adapter.getReactiveType() != method.getReturnType(),
                    returns + ", and no such result can be made that takes the lock on subscription",
                    "Return a Mono, a Flux or a CompletionStage, or make it a suspend function.");
            refuseIf(
                    !ReactiveMethods.HAS_REACTOR,
                    returns + ", and reactive methods need Reactor",
                    "Add the dependency io.projectreactor:reactor-core.");
        });
    }

    public boolean isAdvised(@Nullable Object bean, Class<?> aspect) {
        // Without AspectJ auto-proxying, the proxy that another feature makes does not expose the invocation to us.
        return bean instanceof Advised proxy
                && proxy.indexOf(ExposeInvocationInterceptor.ADVISOR) >= 0
                && Stream.of(proxy.getAdvisors()).anyMatch(advisor -> applies(advisor, aspect));
    }

    public void refuseIf(boolean unguardable, String reason, String fix) {
        if (unguardable) {
            throw new SetupException("Method " + this + " cannot be guarded by a lock: " + reason + ".", fix);
        }
    }

    private boolean applies(Advisor advisor, Class<?> aspect) {
        return advisor instanceof PointcutAdvisor pointcut
                && advisor.getAdvice() instanceof AbstractAspectJAdvice advice
                && advice.getAspectJAdviceMethod().getDeclaringClass() == aspect
                && pointcut.getPointcut().getMethodMatcher().matches(method, type);
    }

    @Override
    public String toString() {
        return type.getName() + "." + method.getName();
    }
}
