package dev.singleinstance.test;

import java.time.Instant;
import java.util.Optional;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.EnableScheduling;

/** What has to be there before the starter's auto-configurations. No component scan finds it. */
@EnableScheduling
final class TestTimeConfiguration {

    @Bean
    TestTime jobTesterTime(Environment environment) {
        return new TestTime(Optional.ofNullable(environment.getProperty(StartCustomizer.PROPERTY))
                .map(Instant::parse));
    }
}
