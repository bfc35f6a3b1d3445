package dev.singleinstance.internal.startup;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.aspect.SingleInstanceAspect;
import dev.singleinstance.internal.aspect.WithLockAspect;
import dev.singleinstance.internal.declaration.GuardedMethod;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.aspectj.autoproxy.AspectJAwareAdvisorAutoProxyCreator;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionEvaluationReport;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.PriorityOrdered;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;

/**
 * Stops start-up for a guarded method in a context that lacks the starter's auto-configuration: a post-processor serves
 * only its own context, so {@link StartupChecks} never sees that method. Boot adds this listener to every context that it
 * starts. As a bean it also hears of other children, whose events reach their parent.
 */
public final class ContextChecks implements ApplicationListener<ContextRefreshedEvent>, PriorityOrdered {

    private static final Log log = LogFactory.getLog(ContextChecks.class);

    /** Spring starts the scheduled tasks on the same event. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        List<ConfigurableApplicationContext> fromRoot = new ArrayList<>();
        for (ApplicationContext next = event.getApplicationContext(); next != null; next = next.getParent()) {
            if (next instanceof ConfigurableApplicationContext context && context.isActive()) {
                fromRoot.add(0, context);
            }
        }
        boolean inHierarchy = fromRoot.stream().anyMatch(context -> has(context, StartupChecks.class));
        boolean inAncestor = false;
        for (ConfigurableApplicationContext context : fromRoot) {
            if (has(context, StartupChecks.class)) {
                inAncestor = true;
            } else {
                check(context, inHierarchy, inAncestor);
            }
        }
    }

    /**
     * Checks a context that lacks the starter. If no related context has it either, this may be a test, so only jobs
     * that are about to fire are reported. If it is a parent, its other methods are checked when the child starts.
     */
    private static void check(ConfigurableApplicationContext context, boolean inHierarchy, boolean inAncestor) {
        boolean schedules = has(context, ScheduledAnnotationBeanPostProcessor.class);
        if (!schedules && !inHierarchy) {
            return;
        }
        // A child that makes AspectJ proxies finds its parent's advisors. That is enough to take a lock, but not to
        // learn a scheduled job's tick.
        boolean willBeAdvised = inAncestor && has(context, AspectJAwareAdvisorAutoProxyCreator.class);
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        for (String name : beans.getBeanDefinitionNames()) {
            Object bean = beans.containsSingleton(name) ? beans.getSingleton(name) : null;
            for (GuardedMethod method :
                    bean == null ? StartupChecks.methodsOfLazy(beans, name) : StartupChecks.methodsOf(bean)) {
                boolean job = method.annotation(SingleInstance.class).isPresent();
                boolean advised = bean == null
                        ? willBeAdvised
                        : method.isAdvised(bean, job ? SingleInstanceAspect.class : WithLockAspect.class);
                if ((job && schedules && method.isScheduled()) || (inHierarchy && !advised)) {
                    report(context, name, method);
                }
            }
        }
    }

    private static void report(ConfigurableApplicationContext context, String bean, GuardedMethod method) {
        SetupException mistake = new SetupException(
                "Method " + method + " is not guarded: bean " + quote(bean)
                        + " is in an application context without the starter's auto-configuration.",
                "Add @EnableAutoConfiguration to a configuration class of that context, even if its parent or child has"
                        + " it, or move the bean to a context that has it. In a test, add @AutoConfigureLocks.");
        if (!isSwitchedOff(context)) {
            throw mistake;
        }
        log.warn(mistake.getMessage());
    }

    /** By an exclusion, or by a slice test, which turns all auto-configuration off. */
    private static boolean isSwitchedOff(ConfigurableApplicationContext context) {
        return !context.getEnvironment()
                        .getProperty(EnableAutoConfiguration.ENABLED_OVERRIDE_PROPERTY, Boolean.class, true)
                || ConditionEvaluationReport.get(context.getBeanFactory()).getExclusions().stream()
                        .anyMatch(name -> name.matches("dev\\.singleinstance\\..*\\.(Lock|Job)AutoConfiguration"));
    }

    private static boolean has(ConfigurableApplicationContext context, Class<?> type) {
        return context.getBeanFactory().getBeanNamesForType(type, true, false).length > 0;
    }
}
