package dev.singleinstance.test;

import dev.singleinstance.autoconfigure.AutoConfigureLocks;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Import;

/**
 * Adds a {@link JobTester} to a {@code @SpringBootTest}, or to a slice such as a {@code @DataJpaTest}. Jobs then follow
 * their real rules on the memory store, and nothing fires until the test moves the clock. A primary {@link java.time.Clock}
 * bean shows the application the same time.
 *
 * <p>Each test method starts afresh: the clock, schedules, pauses, runs and steps are as they were after start-up.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@AutoConfigureLocks
@Import(TestTimeConfiguration.class)
@ImportAutoConfiguration(JobTesterAutoConfiguration.class)
public @interface AutoConfigureJobTester {

    /** Where the clock starts, as an ISO instant such as {@code 2030-01-01T00:00:00Z}. By default, at the real time. */
    String start() default "";
}
