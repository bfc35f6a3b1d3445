package com.example.billing;

import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Credits each deposit's interest once a night, with the deposits split over the fleet. */
@Component
class Interest {

    private final LockContext lock;
    private final JobSteps steps;
    private final JdbcClient jdbc;

    Interest(LockContext lock, JobSteps steps, JdbcClient jdbc) {
        this.lock = lock;
        this.steps = steps;
        this.jdbc = jdbc;
    }

    @Scheduled(cron = "${interest.cron:0 0 3 * * *}", zone = "UTC")
    @SingleInstance(name = "interest", shards = 8, retries = 5)
    void credit() {
        Instant night = lock.scheduledAt()
                .orElseThrow(
                        () -> new IllegalStateException("Say which night to credit: run this job with a scheduledAt"));
        for (long deposit : depositsIn(lock.shard(), lock.shards())) {
            steps.once("deposit-" + deposit, () -> addInterest(deposit, night));
        }
    }

    private List<Long> depositsIn(int shard, int shards) {
        return jdbc.sql("select id from deposit where mod(id, ?) = ? order by id")
                .params(shards, shard)
                .query((row, number) -> row.getLong("id"))
                .list();
    }

    private void addInterest(long deposit, Instant night) {
        jdbc.sql(
                        "insert into interest (deposit_id, night, cents) select id, ?, cents / 10000 from deposit where id = ?")
                .params(night.atOffset(ZoneOffset.UTC), deposit)
                .update();
    }
}
