package com.example.starters;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

@SpringBootApplication
@EnableScheduling
public class OneJob {

    private final LockContext context;

    OneJob(LockContext context) {
        this.context = context;
    }

    public static void main(String[] args) {
        SpringApplication.run(OneJob.class, args);
    }

    @Scheduled(cron = "* * * * * *", zone = "UTC")
    @SingleInstance(name = "billing")
    void bill() {
        context.lease().ensureHeld();
    }

    @EventListener
    void print(JobRunEvent event) {
        System.out.println("The job ended as " + event.outcome());
    }
}
