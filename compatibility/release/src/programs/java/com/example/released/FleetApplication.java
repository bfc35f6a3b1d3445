package com.example.released;

import dev.singleinstance.SingleInstance;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.EnableScheduling;

/** One instance of a fleet. The same class files run on either jar. */
@EnableAutoConfiguration
@EnableScheduling
@Import({
    Journal.class,
    Jobs.class,
    Billing.class,
    SharedJobs.class,
    UnfinishedJobs.class,
    LaggingClock.class,
    LockController.class,
    KeyController.class
})
public class FleetApplication {

    public static void main(String[] args) {
        ApplicationContext context = SpringApplication.run(FleetApplication.class, args);
        Journal journal = context.getBean(Journal.class);
        journal.write(
                "loaded",
                "jar",
                SingleInstance.class.getProtectionDomain().getCodeSource().getLocation());
        journal.write("ready", "port", context.getEnvironment().getRequiredProperty("local.server.port"));
    }
}
