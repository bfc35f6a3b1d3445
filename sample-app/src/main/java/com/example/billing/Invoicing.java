package com.example.billing;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Bills each account once a night, however often that night's run has to be started. */
@Component
class Invoicing {

    record Account(long id, long cents) {}

    private final LockContext lock;
    private final JobSteps steps;
    private final JdbcClient jdbc;

    Invoicing(LockContext lock, JobSteps steps, JdbcClient jdbc) {
        this.lock = lock;
        this.steps = steps;
        this.jdbc = jdbc;
    }

    @Scheduled(cron = "${invoicing.cron:0 0 2 * * *}", zone = "${invoicing.zone:UTC}")
    @SingleInstance(name = "invoicing", retries = 5, catchUp = CatchUp.EVERY, catchUpWithin = "7d")
    void bill() {
        Instant night = lock.scheduledAt()
                .orElseThrow(
                        () -> new IllegalStateException("Say which night to bill: run this job with a scheduledAt"));
        for (Account account : accounts()) {
            lock.lease().ensureHeld();
            steps.once("account-" + account.id(), () -> addInvoice(account, night));
        }
    }

    private List<Account> accounts() {
        return jdbc.sql("select id, cents from account order by id")
                .query((row, number) -> new Account(row.getLong("id"), row.getLong("cents")))
                .list();
    }

    private void addInvoice(Account account, Instant night) {
        jdbc.sql("insert into invoice (account_id, night, cents) values (?, ?, ?)")
                .params(account.id(), night.atOffset(ZoneOffset.UTC), account.cents())
                .update();
    }
}
