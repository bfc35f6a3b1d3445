package dev.singleinstance.internal.scheduling;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.Timekeeper;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringValueResolver;

/** Spring's {@code @Scheduled} processor, with tasks that know their tick for guarded methods. Others are untouched. */
public final class GuardedSchedulingProcessor extends ScheduledAnnotationBeanPostProcessor {

    private record Declaration(Scheduled scheduled, Method method) {}

    private static final Method STAND_IN = ClassUtils.getMethod(Runnable.class, "run");
    private static final ThreadLocal<@Nullable Declaration> processing = new ThreadLocal<>();

    private final GuardedRegistrar registrar;
    private final ObjectProvider<JobLookup> jobs;
    private final Map<Object, List<GuardedTask>> tasksByBean = Collections.synchronizedMap(new IdentityHashMap<>());
    private StringValueResolver placeholders = text -> text;

    @Autowired
    public GuardedSchedulingProcessor(ObjectProvider<Timekeeper> time, ObjectProvider<JobLookup> jobs) {
        this(new GuardedRegistrar(time::getObject), jobs);
    }

    private GuardedSchedulingProcessor(GuardedRegistrar registrar, ObjectProvider<JobLookup> jobs) {
        super(registrar);
        this.registrar = registrar;
        this.jobs = jobs;
    }

    /** Whether this thread is registering the task of a {@code @Scheduled}. */
    static boolean isProcessing() {
        return processing.get() != null;
    }

    @Override
    public void setEmbeddedValueResolver(StringValueResolver resolver) {
        super.setEmbeddedValueResolver(resolver);
        placeholders = resolver;
    }

    @Override
    protected void processScheduled(Scheduled scheduled, Method method, Object bean) {
        processing.set(new Declaration(scheduled, method));
        try {
            if (isGuarded(method)
                    && (CompletionStage.class.isAssignableFrom(method.getReturnType())
                            || ReactiveMethods.isReactive(method))) {
                processAsVoid(scheduled, method, bean);
            } else {
                super.processScheduled(scheduled, method, bean);
            }
        } finally {
            // A disabled cron and a one-shot task get a runnable that the registrar never takes.
            registrar.registering.remove();
            processing.remove();
        }
    }

    /**
     * Spring never asks for the runnable of a reactive method, and with Reactor on the class path it refuses one that returns
     * a stage. So it is shown a void method, and gets the real one's runnable.
     */
    private void processAsVoid(Scheduled scheduled, Method method, Object bean) {

        try {
            super.processScheduled(scheduled, STAND_IN, bean);
        } catch (IllegalStateException e) {
            throw new IllegalStateException("Could not schedule " + method, e);
        }
    }

    @Override
    protected Runnable createRunnable(Object target, Method shown, @Nullable String qualifier) {
        Declaration declaration = requireNonNull(processing.get());
        Method method = declaration.method();
        // Spring would refuse a suspend function here, for its continuation.
        Runnable plain = method.getParameterCount() > 0 && !ReactiveMethods.takesArguments(method)
                ? new ScheduledMethodRunnable(
                        target,
                        AopUtils.selectInvocableMethod(method, target.getClass()),
                        qualifier,
                        () -> ObservationRegistry.NOOP)
                : super.createRunnable(target, method, qualifier);
        if (!isGuarded(method)) {
            return plain;
        }
        // The start-up checks have refused a guarded bean without a proxy.
        FiringCarrier.addTo((Advised) target);
        GuardedTask task = new GuardedTask(
                (ScheduledMethodRunnable) plain,
                registrar,
                jobs.getObject().registry(),
                jobs.getObject().jobOf(target, method),
                requireNonNull(
                        placeholders.resolveStringValue(declaration.scheduled().zone())));
        tasksByBean
                .computeIfAbsent(targetOf(target), bean -> new CopyOnWriteArrayList<>())
                .add(task);
        registrar.registering.set(task);
        return task;
    }

    @Override
    public boolean requiresDestruction(Object bean) {
        return tasksByBean.containsKey(bean) || super.requiresDestruction(bean);
    }

    /** Spring passes the bare bean here. Framework 6.2 knows the tasks by the proxy, and would leave them scheduled. */
    @Override
    public void postProcessBeforeDestruction(Object bean, String name) {
        super.postProcessBeforeDestruction(bean, name);
        for (GuardedTask task :
                Objects.requireNonNullElse(tasksByBean.remove(targetOf(bean)), List.<GuardedTask>of())) {
            task.retire();
            super.postProcessBeforeDestruction(task.getTarget(), name);
        }
    }

    private static Object targetOf(Object bean) {
        Object target = AopProxyUtils.getSingletonTarget(bean);
        return target == null ? bean : targetOf(target);
    }

    private static boolean isGuarded(Method method) {
        return AnnotatedElementUtils.hasAnnotation(method, SingleInstance.class);
    }
}
