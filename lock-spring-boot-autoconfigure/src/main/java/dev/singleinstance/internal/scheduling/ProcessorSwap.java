package dev.singleinstance.internal.scheduling;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.MutablePropertyValues;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfiguration;

/**
 * Puts our {@code @Scheduled} processor in the place of Spring's, and links up with one that the application has made
 * itself. It never switches scheduling on.
 */
public final class ProcessorSwap implements BeanDefinitionRegistryPostProcessor {

    private static final String LINK = ForeignProcessorAdapter.class.getName();

    /** The beans that process {@code @Scheduled} and are not ours. */
    public static List<String> foreignProcessors(ListableBeanFactory beans) {
        // By type: the bean's name differs between Spring's lines, and javac would inline the constant.
        return Stream.of(beans.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, true, false))
                .filter(name -> !GuardedSchedulingProcessor.class.equals(beans.getType(name, false)))
                .toList();
    }

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        for (String name : foreignProcessors((ListableBeanFactory) registry)) {
            if (registry.containsBeanDefinition(name) && isSprings(registry.getBeanDefinition(name))) {
                RootBeanDefinition ours = definitionOf(GuardedSchedulingProcessor.class);
                // The scheduler of <task:annotation-driven scheduler="..."/>.
                ours.setPropertyValues(new MutablePropertyValues(
                        registry.getBeanDefinition(name).getPropertyValues()));
                registry.removeBeanDefinition(name);
                registry.registerBeanDefinition(name, ours);
            } else if (!registry.containsBeanDefinition(LINK)) {
                // Configurers of equal order run as they were registered, and the application's are all there by now.
                registry.registerBeanDefinition(LINK, definitionOf(ForeignProcessorAdapter.class));
            }
        }
    }

    private static RootBeanDefinition definitionOf(Class<?> type) {
        RootBeanDefinition definition = new RootBeanDefinition(type);
        definition.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
        // AOT processing creates the processor before anything reads @Autowired.
        definition.setAutowireMode(RootBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        return definition;
    }

    /** Whether it comes from {@code @EnableScheduling}, or just names Spring's class, as XML does. */
    private static boolean isSprings(BeanDefinition definition) {
        if (definition instanceof AnnotatedBeanDefinition annotated && annotated.getFactoryMethodMetadata() != null) {
            return annotated
                    .getFactoryMethodMetadata()
                    .getDeclaringClassName()
                    .equals(SchedulingConfiguration.class.getName());
        }
        return ScheduledAnnotationBeanPostProcessor.class.getName().equals(definition.getBeanClassName())
                && definition.getFactoryMethodName() == null
                && !definition.hasConstructorArgumentValues()
                && definition instanceof AbstractBeanDefinition plain
                && plain.getInstanceSupplier() == null;
    }
}
