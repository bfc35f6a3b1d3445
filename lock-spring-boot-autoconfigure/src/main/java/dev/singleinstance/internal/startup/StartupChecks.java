package dev.singleinstance.internal.startup;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.aspect.SingleInstanceAspect;
import dev.singleinstance.internal.aspect.WithLockAspect;
import dev.singleinstance.internal.declaration.GuardedMethod;
import dev.singleinstance.internal.declaration.JobMethods;
import dev.singleinstance.internal.declaration.LockMethods;
import dev.singleinstance.internal.scheduling.GuardedSchedulingProcessor;
import dev.singleinstance.internal.scheduling.ProcessorSwap;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.scheduling.annotation.SchedulingConfigurer;

/** Finds every guarded method, and stops start-up for one that would not be guarded. */
public final class StartupChecks
        implements BeanDefinitionRegistryPostProcessor, BeanPostProcessor, SmartInitializingSingleton, Ordered {

    private static final Log log = LogFactory.getLog(StartupChecks.class);

    private final ConfigurableListableBeanFactory beans;
    private final ObjectProvider<JobMethods> jobs;
    private final ObjectProvider<LockMethods> locks;
    private final Set<String> awaitingProxy = ConcurrentHashMap.newKeySet();
    private volatile List<String> foreignProcessors = List.of();
    private volatile boolean started;

    public StartupChecks(
            ConfigurableListableBeanFactory beans, ObjectProvider<JobMethods> jobs, ObjectProvider<LockMethods> locks) {
        this.beans = beans;
        this.jobs = jobs;
        this.locks = locks;
    }

    /** After the proxy is made, and before Spring schedules its methods. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }

    /**
     * Empty on purpose. Implementing it makes Spring call {@link #postProcessBeanFactory} before a test registers its
     * mock beans, which need no proxy and must not be checked.
     */
    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {}

    /** Sees each bean ahead of its proxy, whose creation fails obscurely on a final class, and ahead of all post-processors. */
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory factory) {
        foreignProcessors = ProcessorSwap.foreignProcessors(factory);
        for (String name : factory.getSingletonNames()) {
            if (factory.containsBeanDefinition(name)) {
                noteIfGuarded(requireNonNull(factory.getSingleton(name)), name);
            }
        }
        factory.addBeanPostProcessor(new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                noteIfGuarded(bean, name);
                return bean;
            }
        });
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        for (GuardedMethod method : methodsOf(bean)) {
            awaitingProxy.remove(name);
            // Asking again for a scheduled prototype would schedule one more. Any other bean may have been replaced.
            declare(
                    name,
                    method,
                    () -> method.isScheduled() && (!beans.containsBean(name) || beans.isPrototype(name))
                            ? bean
                            : beans.getBean(name));
            method.annotation(SingleInstance.class)
                    .ifPresent(job -> checkProxy(bean, name, method, SingleInstanceAspect.class));
            if (!method.locks().isEmpty()) {
                checkProxy(bean, name, method, WithLockAspect.class);
            }
        }
        return bean;
    }

    @Override
    public void afterSingletonsInstantiated() {
        for (String name : beans.getBeanDefinitionNames()) {
            if (!beans.containsSingleton(name)) {
                methodsOfLazy(beans, name).forEach(method -> declare(name, method, () -> beans.getBean(name)));
            } else if (awaitingProxy.contains(name)) {
                // A post-processor needed it, so it was finished before the proxies' maker was there.
                postProcessAfterInitialization(requireNonNull(beans.getSingleton(name)), name);
            }
        }
        started = true;
        JobMethods declared = jobs.getObject();
        declared.checkKeyTypes();
        for (String property : declared.unusedOverrides()) {
            log.warn(
                    "Property " + quote(property) + " has no effect: it matches no attribute of a @SingleInstance job");
        }
        List<String> scheduled =
                declared.scheduledJobs().stream().map(Text::quote).toList();
        if (scheduled.isEmpty()) {
            return;
        }
        if (!foreignProcessors.isEmpty()) {
            log.warn("Bean " + quote(foreignProcessors.get(0)) + " replaces Spring's @Scheduled processor, so this"
                    + " instance cannot rerun or catch up these jobs until they have fired here once: " + scheduled
                    + ". To avoid that, use @EnableScheduling and a SchedulingConfigurer in place of that bean.");
        } else if (beans.getBeanNamesForType(GuardedSchedulingProcessor.class, true, false).length == 0) {
            log.warn("Scheduling is off, so these jobs will never fire: " + scheduled
                    + ". Add @EnableScheduling to a configuration class.");
        }
    }

    /** Defines the keyed jobs of beans that are not finished, for an init method that schedules their keys. */
    public void defineKeyedJobsEarly() {
        if (!started) {
            for (String name : beans.getBeanDefinitionNames()) {
                methodsOfLazy(beans, name).stream()
                        .filter(method ->
                                method.annotation(SingleInstance.class).isPresent() && method.isKeyed())
                        .forEach(jobs.getObject()::job);
            }
        }
    }

    private void noteIfGuarded(Object bean, String name) {
        for (GuardedMethod method : methodsOf(bean)) {
            method.checkSignature();
            awaitingProxy.add(name);
        }
    }

    private void declare(String name, GuardedMethod method, Supplier<Object> proxy) {
        method.checkSignature();
        if (!method.locks().isEmpty()) {
            locks.getObject().check(method);
        }
        if (method.annotation(SingleInstance.class).isEmpty()) {
            return;
        }
        checkScheduling(method);
        jobs.getObject()
                .declare(
                        ScopedProxyUtils.isScopedTarget(name) ? ScopedProxyUtils.getOriginalBeanName(name) : name,
                        method,
                        proxy);
    }

    private void checkScheduling(GuardedMethod job) {
        if (!job.isScheduled()) {
            if (SchedulingConfigurer.class.isAssignableFrom(job.type())) {
                // What a lambda calls cannot be seen from here, and the bean may well go through its proxy.
                log.warn("Method " + job + " is on a SchedulingConfigurer. A task that calls it through 'this' bypasses"
                        + " the proxy, and runs on every instance without a lock. Move it to another bean.");
            }
        } else if (!foreignProcessors.isEmpty()) {
            job.refuseIf(
                    ReactiveMethods.isReactive(job.method())
                            || CompletionStage.class.isAssignableFrom(
                                    job.method().getReturnType()),
                    "it is asynchronous, and bean " + quote(foreignProcessors.get(0))
                            + " replaces Spring's @Scheduled processor, which hides the ticks of such a method",
                    "Use @EnableScheduling in place of that bean, and customise it with a SchedulingConfigurer.");
        }
    }

    private void checkProxy(Object bean, String name, GuardedMethod method, Class<?> aspect) {
        if (method.isAdvised(bean, aspect)) {
            return;
        }
        // In a circular reference the proxy was handed out early: callers get it, but Spring schedules the bare object.
        method.refuseIf(
                !method.isAdvised(beans.getSingleton(name), aspect),
                "bean " + quote(name) + " has no proxy that intercepts it",
                "Leave spring.aop.auto on, and let no post-processor depend on the bean: a @Bean method that makes one should be static.");
        method.refuseIf(
                method.isScheduled(),
                "bean " + quote(name) + " is in a circular reference, so Spring would schedule it without its proxy",
                "Break the cycle, or mark the injection point @Lazy.");
    }

    /** For a bean that has not been made, as far as its definition tells. */
    static List<GuardedMethod> methodsOfLazy(ConfigurableListableBeanFactory beans, String name) {
        Class<?> type = beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
        return type == null || Modifier.isAbstract(type.getModifiers()) ? List.of() : GuardedMethod.allOf(type);
    }

    static List<GuardedMethod> methodsOf(Object bean) {
        return bean instanceof AopInfrastructureBean
                ? List.of()
                : GuardedMethod.allOf(AopProxyUtils.ultimateTargetClass(bean));
    }
}
