package dev.singleinstance.autoconfigure;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.Import;

/**
 * Adds the starter to a test, such as a {@code @DataJpaTest} or a {@code @WebMvcTest}. Guarded methods take real locks,
 * and {@code LockManager} and {@code LockContext} can be injected. Locks are kept in memory, whatever {@code lock.store}
 * says, so the test needs no server. Each test method has steps of its own.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Import(MemoryStoreConfiguration.class)
@ImportAutoConfiguration({
    AopAutoConfiguration.class,
    LockAutoConfiguration.class,
    JobAutoConfiguration.class,
    StepsAutoConfiguration.class
})
public @interface AutoConfigureLocks {}
