package dev.singleinstance.internal.transaction;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Adds the {@link CommitCheck} to every blocking transaction manager that is a bean, here or in a parent context. Boot
 * would add a listener bean only to the manager that it makes itself. Each reactive one that this context makes gets the
 * {@link ReactiveCommitCheck}.
 */
public final class CommitCheckInstaller implements BeanPostProcessor, PriorityOrdered {

    public CommitCheckInstaller(ConfigurableListableBeanFactory beans) {
        for (String name : beans.getSingletonNames()) {
            install(beans.getSingleton(name));
        }
        if (beans.getParentBeanFactory() instanceof ListableBeanFactory parent) {
            BeanFactoryUtils.beansOfTypeIncludingAncestors(parent, PlatformTransactionManager.class, false, true)
                    .values()
                    .forEach(CommitCheckInstaller::install);
        }
    }

    /** Early, to see a manager that another post-processor needs or is about to wrap. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        install(bean);
        return bean instanceof ReactiveTransactionManager ? ReactiveCommitCheck.addTo(bean, name) : bean;
    }

    private static void install(@Nullable Object bean) {
        if (!(bean instanceof PlatformTransactionManager)) {
            return;
        }
        if (AopUtils.isAopProxy(bean)) {
            // A lazy or scoped proxy has no such target. Its target is a bean, and comes here when it is made.
            install(AopProxyUtils.getSingletonTarget(bean));
        } else if (bean instanceof ConfigurableTransactionManager manager) {
            // A copy, because the manager's own list may be immutable, or in use in a parent context.
            List<TransactionExecutionListener> listeners =
                    new CopyOnWriteArrayList<>(manager.getTransactionExecutionListeners());
            if (!listeners.contains(CommitCheck.INSTANCE)) {
                listeners.add(CommitCheck.INSTANCE);
                manager.setTransactionExecutionListeners(listeners);
            }
        }
    }
}
