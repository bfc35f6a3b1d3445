package dev.singleinstance.internal.scheduling;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.SetupException;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfiguration;

/** Puts our {@code @Scheduled} processor in the place of Spring's. It never switches scheduling on. */
public final class ProcessorSwap implements BeanDefinitionRegistryPostProcessor {

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        ListableBeanFactory beans = (ListableBeanFactory) registry;
        // By type: the bean's name differs between Spring's lines, and javac would inline the constant.
        for (String name : beans.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, true, false)) {
            if (GuardedSchedulingProcessor.class.equals(beans.getType(name, false))) {
                continue;
            }
            if (!isSprings(registry.getBeanDefinition(name))) {
                throw new SetupException(
                        "Bean " + quote(name)
                                + " replaces Spring's @Scheduled processor, which @SingleInstance needs in order to learn each tick.",
                        "Remove that bean, and customise scheduling with a SchedulingConfigurer.");
            }
            RootBeanDefinition ours = new RootBeanDefinition(GuardedSchedulingProcessor.class);
            ours.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
            // AOT processing creates this bean before anything reads @Autowired.
            ours.setAutowireMode(RootBeanDefinition.AUTOWIRE_CONSTRUCTOR);
            registry.removeBeanDefinition(name);
            registry.registerBeanDefinition(name, ours);
        }
    }

    private static boolean isSprings(BeanDefinition definition) {
        return definition instanceof AnnotatedBeanDefinition annotated
                && annotated.getFactoryMethodMetadata() != null
                && annotated
                        .getFactoryMethodMetadata()
                        .getDeclaringClassName()
                        .equals(SchedulingConfiguration.class.getName());
    }
}
