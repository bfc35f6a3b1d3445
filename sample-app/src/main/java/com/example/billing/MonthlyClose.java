package com.example.billing;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.time.YearMonth;
import java.time.ZoneId;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Closes the books of each month once, on the first day of the next. */
@Component
class MonthlyClose {

    private static final String ZONE = "Europe/Berlin";

    private final LockContext context;
    private final JobSteps steps;
    private final JdbcClient jdbc;

    MonthlyClose(LockContext context, JobSteps steps, JdbcClient jdbc) {
        this.context = context;
        this.steps = steps;
        this.jdbc = jdbc;
    }

    @Scheduled(cron = "0 30 0 1 * *", zone = ZONE)
    @SingleInstance(name = "monthly-close", retries = 20, catchUp = CatchUp.EVERY, catchUpWithin = "90d")
    void closeLastMonth() {
        YearMonth month = YearMonth.from(context.scheduledAt().orElseThrow().atZone(ZoneId.of(ZONE)))
                .minusMonths(1);
        steps.once("close", () -> close(month));
    }

    private void close(YearMonth month) {
        jdbc.sql("insert into closed_month values (?)").param(month.toString()).update();
    }
}
