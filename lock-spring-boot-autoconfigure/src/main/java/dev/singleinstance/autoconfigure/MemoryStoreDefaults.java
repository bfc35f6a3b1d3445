package dev.singleinstance.autoconfigure;

import java.util.Map;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * With {@code lock.store=memory}, turns Boot's Redis health check off unless the application sets it. Our starter brings
 * that check in, and it would report the application as down for lack of a Redis that nothing needs.
 */
final class MemoryStoreDefaults implements ApplicationContextInitializer<ConfigurableApplicationContext> {

    @Override
    public void initialize(ConfigurableApplicationContext context) {
        ConfigurableEnvironment environment = context.getEnvironment();
        if (environment.getProperty("lock.store", "").strip().equalsIgnoreCase("memory")) {
            environment
                    .getPropertySources()
                    .addLast(new MapPropertySource(
                            "lockMemoryStoreDefaults", Map.of("management.health.redis.enabled", "false")));
        }
    }
}
