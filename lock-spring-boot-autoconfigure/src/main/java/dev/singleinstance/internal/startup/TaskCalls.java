package dev.singleinstance.internal.startup;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.declaration.GuardedMethod;
import dev.singleinstance.internal.declaration.JobMethods;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.scheduling.FiringCarrier;
import dev.singleinstance.internal.scheduling.ReactiveFiring;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import dev.singleinstance.internal.scheduling.RegisteredTask;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/**
 * Gives a job the tick of the {@link RegisteredTask} that calls it. That must happen on the task's thread, so ahead of
 * {@code @Async}. Having no order, this post-processor comes after the one that adds that advice.
 */
public final class TaskCalls implements BeanPostProcessor {

    private static final Log log = LogFactory.getLog(TaskCalls.class);

    private final ConfigurableListableBeanFactory beans;
    private final ObjectProvider<JobMethods> jobs;
    private final Set<String> warnings = ConcurrentHashMap.newKeySet();

    public TaskCalls(ConfigurableListableBeanFactory beans, ObjectProvider<JobMethods> jobs) {
        this.beans = beans;
        this.jobs = jobs;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        // In a circular reference, the proxy has been handed out early and this is the bare object.
        if (StartupChecks.methodsOf(bean).stream().anyMatch(TaskCalls::isJob)
                && (bean instanceof Advised ? bean : beans.getSingleton(name)) instanceof Advised proxy) {
            // By the time of a late start, a refresh may have replaced the bean.
            Supplier<Object> current =
                    () -> beans.containsBean(name) && !beans.isPrototype(name) ? beans.getBean(name) : proxy;
            FiringCarrier.addTo(proxy);
            proxy.addAdvice(0, (MethodInterceptor) call -> intercept(call, current));
        }
        return bean;
    }

    private @Nullable Object intercept(MethodInvocation call, Supplier<Object> bean) throws Throwable {
        RegisteredTask.Execution task = RegisteredTask.running();
        if (task == null || !isJob(GuardedMethod.of(call))) {
            return call.proceed();
        }
        GuardedMethod method = GuardedMethod.of(call);
        JobMethods declared = jobs.getObject();
        Job job = declared.job(method);
        if (ReactiveMethods.takesArguments(method.method())) {
            warnOnce("Job " + quote(job.name()) + " takes arguments, so a scheduled task's call of it is a direct"
                    + " call: it takes the lock, but can run on every instance and ignores a pause. To run once per"
                    + " tick, let the task call a @SingleInstance method without parameters.");
        } else {
            // Under the application's own processor, each instance of a prototype bean has a task for its @Scheduled.
            if (!method.isScheduled()) {
                task.refuseSecondTask(job);
            }
            FiringCarrier.attach(
                    call,
                    task.firingOf(
                            declared.registry(), job, late -> callAgain(bean.get(), method, late), this::warnOnce));
        }
        return task.enter(call);
    }

    private static void callAgain(Object proxy, GuardedMethod guarded, Firing firing) {
        Method method = AopUtils.selectInvocableMethod(guarded.method(), proxy.getClass());
        if (ReactiveMethods.isReactive(method)) {
            ReactiveFiring.runTask(proxy, method, firing, ObservationRegistry.NOOP, false);
        } else {
            FiringCarrier.carry(proxy, method, firing, new ScheduledMethodRunnable(proxy, method));
        }
    }

    private void warnOnce(String warning) {
        if (warnings.add(warning)) {
            log.warn(warning);
        }
    }

    private static boolean isJob(GuardedMethod method) {
        return method.annotation(SingleInstance.class).isPresent();
    }
}
