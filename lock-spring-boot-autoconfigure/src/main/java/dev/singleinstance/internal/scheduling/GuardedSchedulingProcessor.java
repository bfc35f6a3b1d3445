package dev.singleinstance.internal.scheduling;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.Timekeeper;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/** Spring's {@code @Scheduled} processor, with tasks that know their tick for guarded methods. Others are untouched. */
public final class GuardedSchedulingProcessor extends ScheduledAnnotationBeanPostProcessor {

    private final GuardedRegistrar registrar;

    @Autowired
    public GuardedSchedulingProcessor(ObjectProvider<Timekeeper> time) {
        this(new GuardedRegistrar(time::getObject));
    }

    private GuardedSchedulingProcessor(GuardedRegistrar registrar) {
        super(registrar);
        this.registrar = registrar;
    }

    @Override
    protected void processScheduled(Scheduled scheduled, Method method, Object bean) {
        try {
            super.processScheduled(scheduled, method, bean);
        } finally {
            // A disabled cron and a one-shot task get a runnable that the registrar never takes.
            registrar.registering.remove();
        }
    }

    @Override
    protected Runnable createRunnable(Object target, Method method, @Nullable String qualifier) {
        Runnable plain = super.createRunnable(target, method, qualifier);
        if (!AnnotatedElementUtils.hasAnnotation(method, SingleInstance.class)) {
            return plain;
        }
        // The start-up checks have refused a guarded bean without a proxy.
        Stamp.addTo((Advised) target);
        GuardedTask task = new GuardedTask((ScheduledMethodRunnable) plain, registrar);
        registrar.registering.set(task);
        return task;
    }
}
