package dev.singleinstance.autoconfigure;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.SingleInstance;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Creates a job's {@code @RefreshScope} bean again after a refresh. Spring Cloud destroys the bean with its schedules, and
 * would make the next only when something calls it. Nothing calls a job, so it would never fire again.
 */
final class RefreshedJobBeans implements BeanPostProcessor, SmartApplicationListener {

    private static final Log log = LogFactory.getLog(RefreshedJobBeans.class);
    private static final String REFRESHED =
            "org.springframework.cloud.context.scope.refresh.RefreshScopeRefreshedEvent";

    private final ConfigurableListableBeanFactory beans;
    private final Set<String> names = ConcurrentHashMap.newKeySet();

    RefreshedJobBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Looks at the bean itself, since its definition may name only an interface. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (beans.containsBeanDefinition(name)
                && "refresh".equals(beans.getBeanDefinition(name).getScope())
                && Stream.of(ReflectionUtils.getAllDeclaredMethods(AopProxyUtils.ultimateTargetClass(bean)))
                        .anyMatch(method -> AnnotatedElementUtils.hasAnnotation(method, SingleInstance.class))) {
            names.add(name);
        }
        return bean;
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getName().equals(REFRESHED);
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        for (String name : names) {
            try {
                beans.getBean(name);
            } catch (BeansException e) {
                // One bad setting must not stop the jobs of the other beans.
                log.error(
                        "The jobs of bean " + quote(name) + " do not run, because it could not be created after a"
                                + " refresh. Correct its settings, and refresh again.",
                        e);
            }
        }
    }
}
