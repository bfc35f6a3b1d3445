package com.example.billing;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Issues each tenant's statement at the times that the tenant has chosen, in its own zone. */
@Component
class Statements {

    private final JobScheduler scheduler;
    private final LockContext lock;
    private final JobSteps steps;
    private final JdbcClient jdbc;

    Statements(JobScheduler scheduler, LockContext lock, JobSteps steps, JdbcClient jdbc) {
        this.scheduler = scheduler;
        this.lock = lock;
        this.steps = steps;
        this.jdbc = jdbc;
    }

    void subscribe(String tenant, String cron, ZoneId zone) {
        scheduler.schedule("statements", tenant, JobSchedule.cron(cron, zone));
    }

    void cancel(String tenant) {
        scheduler.unschedule("statements", tenant);
    }

    @SingleInstance(name = "statements", retries = 3)
    void issue(@JobKey String tenant) {
        Instant due = lock.scheduledAt()
                .orElseThrow(() ->
                        new IllegalStateException("Say which statement to issue: run this key with a scheduledAt"));
        steps.once("statement", () -> addStatement(tenant, due));
    }

    private void addStatement(String tenant, Instant due) {
        jdbc.sql("insert into statement (tenant, due) values (?, ?)")
                .params(tenant, due.atOffset(ZoneOffset.UTC))
                .update();
    }
}
