package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.job.run.JobEngine;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * The health indicator for Boot 3.5. Its health types are in another package than Boot 4's, and one build cannot
 * compile against both, so this one is a proxy.
 */
record Boot3StoreHealth(ObjectProvider<JobEngine> jobs, Class<?> healthType) implements InvocationHandler {

    static final String INDICATOR = "org.springframework.boot.actuate.health.HealthIndicator";
    private static final String HEALTH = "org.springframework.boot.actuate.health.Health";

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.proxies().registerJdkProxy(TypeReference.of(INDICATOR));
            Stream.of(INDICATOR, HEALTH, HEALTH + "$Builder")
                    .forEach(type -> hints.reflection()
                            .registerType(TypeReference.of(type), MemberCategory.INVOKE_PUBLIC_METHODS));
        }
    }

    /** As a finished object, which Spring finds by its type. A bean definition would have to name that type. */
    static void register(String name, ConfigurableListableBeanFactory beans) {
        ClassLoader loader = beans.getBeanClassLoader();
        var handler = new Boot3StoreHealth(
                beans.getBeanProvider(JobEngine.class), ClassUtils.resolveClassName(HEALTH, loader));
        Class<?>[] types = {ClassUtils.resolveClassName(INDICATOR, loader)};
        beans.registerSingleton(name, Proxy.newProxyInstance(loader, types, handler));
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        return switch (method.getName()) {
            case "health" -> health();
            case "equals" -> proxy == arguments[0];
            default -> method.invoke(this, arguments);
        };
    }

    private Object health() throws ReflectiveOperationException {
        Optional<String> illness = jobs.getObject().illness();
        Object builder = healthType.getMethod(illness.isEmpty() ? "up" : "down").invoke(null);
        if (illness.isPresent()) {
            builder.getClass()
                    .getMethod("withDetail", String.class, Object.class)
                    .invoke(builder, "error", illness.get());
        }
        return builder.getClass().getMethod("build").invoke(builder);
    }
}
