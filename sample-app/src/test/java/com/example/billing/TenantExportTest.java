package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.test.AutoConfigureJobTester;
import dev.singleinstance.test.JobTester;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.simple.JdbcClient;

@JdbcTest
@Import(TenantExport.class)
@AutoConfigureJobTester
class TenantExportTest {

    @Autowired
    JobTester jobs;

    @Autowired
    JobScheduler scheduler;

    @Autowired
    JdbcClient jdbc;

    @Test
    void eachRunHasItsOwnTenantAndLeavesNoneOnTheThread() {
        scheduler.schedule("tenant-export", "acme", JobSchedule.every(Duration.ofDays(1)));
        scheduler.schedule("tenant-export", "bakery", JobSchedule.every(Duration.ofDays(1)));

        jobs.advance(Duration.ofDays(1));

        assertThat(jdbc.sql("select tenant from export").query(String.class).list())
                .containsExactlyInAnyOrder("acme", "bakery");
        assertThat(TenantExport.TENANT.get()).isNull();
    }
}
