package com.example.billing;

import static dev.singleinstance.JobRunEvent.Outcome.ABANDONED;
import static dev.singleinstance.JobRunEvent.Outcome.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.test.AutoConfigureJobTester;
import dev.singleinstance.test.JobTester;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.simple.JdbcClient;

@JdbcTest
@Import(Invoicing.class)
@AutoConfigureJobTester(start = "2030-01-01T00:00:00Z")
class InvoicingTest {

    @Autowired
    JobTester jobs;

    @Autowired
    JdbcClient jdbc;

    @BeforeEach
    void openAccounts() {
        jdbc.sql("insert into account values (1, 500), (2, 500), (3, 500)").update();
    }

    @Test
    void aMonthHasAnInvoiceForEachAccountAndNight() {
        jobs.advance(Duration.ofDays(31));

        assertThat(billedAccounts()).hasSize(3 * 31);
    }

    @Test
    void aCrashBillsNobodyTwice() {
        jobs.crashNextRun("invoicing", 2);

        jobs.advance(Duration.ofDays(1));

        assertThat(jobs.runs("invoicing"))
                .extracting(run -> run.event().outcome())
                .containsExactly(ABANDONED, SUCCEEDED);
        assertThat(billedAccounts()).containsExactly(1L, 2L, 3L);
    }

    @Test
    void aFailedNightResumesAtTheAccountThatFailed() {
        // The table refuses a negative amount.
        jdbc.sql("update account set cents = -500 where id = 2").update();
        jobs.advanceTo(Instant.parse("2030-01-01T02:01:00Z"));
        assertThat(billedAccounts()).containsExactly(1L);

        jdbc.sql("update account set cents = 500 where id = 2").update();
        jobs.advance(Duration.ofMinutes(1));

        assertThat(billedAccounts()).containsExactly(1L, 2L, 3L);
    }

    private List<Long> billedAccounts() {
        return jdbc.sql("select account_id from invoice order by night, account_id")
                .query(Long.class)
                .list();
    }
}
