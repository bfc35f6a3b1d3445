package com.example.billing.soak;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import java.time.Instant;
import java.util.List;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.transaction.support.TransactionTemplate;

/** What each JVM of the soak runs: the recipe as it stands, without the rest of the sample. */
@EnableAutoConfiguration
@Import({OnFastClock.class, InvoicingApplication.Scheduling.class})
class InvoicingApplication {

    static final String UP = "The recipe is up";
    static final String RAN = "Ran by hand ";

    public static void main(String[] args) throws ClassNotFoundException {
        SpringApplication application =
                new SpringApplication(InvoicingApplication.class, Class.forName("com.example.billing.Invoicing"));
        application.setWebApplicationType(WebApplicationType.NONE);
        application.run(args);
        System.out.println(UP);
    }

    @Bean
    @ConditionalOnProperty("soak.by-hand")
    ApplicationRunner byHand(JobScheduler scheduler, @Value("${soak.by-hand}") List<Instant> ticks) {
        return arguments -> ticks.forEach(tick -> System.out.println(RAN + tick + ": " + run(scheduler, tick)));
    }

    /** The lock is busy for a moment while this JVM marks the fleet's last run as abandoned. An operator would try again too. */
    private static Outcome run(JobScheduler scheduler, Instant tick) {
        Outcome outcome;
        do {
            outcome = scheduler.job("invoicing").runTick(tick).join().outcome();
        } while (outcome == Outcome.SKIPPED_BUSY);
        return outcome;
    }

    @Bean
    @Primary
    @ConditionalOnBooleanProperty("soak.without-steps")
    JobSteps stepsThatRememberNothing(TransactionTemplate transaction) {
        return (step, work) -> {
            transaction.executeWithoutResult(status -> work.run());
            return true;
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnProperty(name = "soak.by-hand", havingValue = "false", matchIfMissing = true)
    @EnableScheduling
    static final class Scheduling {}
}
