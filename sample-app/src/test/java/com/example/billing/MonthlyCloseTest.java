package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;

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
@Import(MonthlyClose.class)
@AutoConfigureJobTester(start = "2030-01-15T00:00:00Z")
class MonthlyCloseTest {

    @Autowired
    JobTester jobs;

    @Autowired
    JobScheduler scheduler;

    @Autowired
    JdbcClient jdbc;

    @Test
    void eachMonthIsClosedOnceAndInOrderAfterACrashAndALongPause() {
        jobs.crashNextRun("monthly-close", 1);
        jobs.advance(Duration.ofDays(31));
        scheduler.job("monthly-close").pause();
        jobs.advance(Duration.ofDays(62));
        scheduler.job("monthly-close").resume();
        jobs.advance(Duration.ofDays(31));

        assertThat(jdbc.sql("select name from closed_month order by _rowid_")
                        .query(String.class)
                        .list())
                .containsExactly("2030-01", "2030-02", "2030-03", "2030-04");
    }
}
