package dev.singleinstance.steps;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.concurrent.Future;
import org.springframework.scheduling.annotation.Scheduled;

/** A job with the cron in the property {@code at}, and a keyed one. Both do what the test gives them. */
class Nightly {

    private volatile Runnable body = () -> {};

    /** Runs the job of that instance by hand, for an hour of a day in UTC. */
    static Future<JobRunEvent> run(Billing billing, LocalDate day, int hour, Runnable body) {
        billing.app.bean(Nightly.class).does(body);
        return billing.app
                .bean(JobScheduler.class)
                .job("nightly")
                .runTick(day.atTime(hour, 0).toInstant(ZoneOffset.UTC));
    }

    void does(Runnable body) {
        this.body = body;
    }

    @Scheduled(cron = "${at:-}", zone = "UTC")
    @SingleInstance(name = "nightly")
    void all() {
        body.run();
    }

    @SingleInstance(name = "tenants")
    void one(@JobKey String tenant) {
        body.run();
    }
}
