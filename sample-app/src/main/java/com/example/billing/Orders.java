package com.example.billing;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Reminds each customer of an unpaid order once. The order and its reminder's schedule commit together, or not at all. */
@Component
public class Orders {

    private final JobScheduler scheduler;
    private final LockContext lock;
    private final JobSteps steps;
    private final JdbcClient jdbc;

    Orders(JobScheduler scheduler, LockContext lock, JobSteps steps, JdbcClient jdbc) {
        this.scheduler = scheduler;
        this.lock = lock;
        this.steps = steps;
        this.jdbc = jdbc;
    }

    @Transactional
    public void place(long order, Instant remindAt) {
        jdbc.sql("insert into customer_order (id, remind_at, state) values (?, ?, 'open')")
                .params(order, remindAt.atOffset(ZoneOffset.UTC))
                .update();
        scheduler.schedule("order-reminder", Long.toString(order), JobSchedule.once(remindAt));
    }

    /** Does nothing once the reminder has been sent. */
    @Transactional
    public void move(long order, Instant remindAt) {
        if (jdbc.sql("update customer_order set remind_at = ? where id = ? and state = 'open'")
                        .params(remindAt.atOffset(ZoneOffset.UTC), order)
                        .update()
                > 0) {
            scheduler.schedule("order-reminder", Long.toString(order), JobSchedule.once(remindAt));
        }
    }

    @Transactional
    public void cancel(long order) {
        if (jdbc.sql("update customer_order set state = 'cancelled' where id = ? and state = 'open'")
                        .param(order)
                        .update()
                > 0) {
            scheduler.unschedule("order-reminder", Long.toString(order));
        }
    }

    @SingleInstance(name = "order-reminder")
    void remind(@JobKey long order) {
        Instant due = lock.scheduledAt().orElseThrow();
        steps.once("reminder", () -> {
            // The order may have been moved or cancelled since this run began.
            if (markReminded(order, due)) {
                addReminder(order);
            }
        });
    }

    /** The column may have rounded the instant up. */
    private boolean markReminded(long order, Instant due) {
        return jdbc.sql(
                                "update customer_order set state = 'reminded' where id = ? and state = 'open' and remind_at < ?")
                        .params(order, due.plusMillis(1).atOffset(ZoneOffset.UTC))
                        .update()
                > 0;
    }

    private void addReminder(long order) {
        jdbc.sql("insert into reminder (order_id, sent_at) values (?, ?)")
                .params(order, OffsetDateTime.now(ZoneOffset.UTC))
                .update();
    }
}
