package com.example.outside;

import java.time.Clock;
import java.time.Duration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerCustomizer;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.EnableScheduling;

@SpringBootApplication
@EnableScheduling
public class OutsideApplication {

    public static void main(String[] args) {
        SpringApplication.run(OutsideApplication.class, args);
    }

    /** An instance that lags finds the lock free again, so that only the tick can keep it from a second run. */
    @Bean
    Clock schedulerClock(Environment environment) {
        long lag = environment.getProperty("lag-millis", Long.class, 0L);
        return Clock.offset(Clock.systemUTC(), Duration.ofMillis(-lag));
    }

    @Bean
    ThreadPoolTaskSchedulerCustomizer platformThreadsClock(Clock clock) {
        return scheduler -> scheduler.setClock(clock);
    }

    @Bean
    SimpleAsyncTaskSchedulerCustomizer virtualThreadsClock(Clock clock) {
        return scheduler -> scheduler.setClock(clock);
    }
}
