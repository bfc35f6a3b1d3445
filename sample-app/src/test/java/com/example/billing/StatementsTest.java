package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.test.AutoConfigureJobTester;
import dev.singleinstance.test.JobTester;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.simple.JdbcClient;

@JdbcTest
@Import(Statements.class)
@AutoConfigureJobTester(start = "2030-03-20T00:00:00Z")
class StatementsTest {

    @Autowired
    JobTester jobs;

    @Autowired
    Statements statements;

    @Autowired
    JdbcClient jdbc;

    @Test
    void eachTenantGetsItsOwnTicksAcrossAClockChangeUntilItCancels() {
        String tenant = "Müller & Söhne/EU";
        statements.subscribe(tenant, "0 6 * * MON", ZoneId.of("Europe/Paris"));
        statements.subscribe("leap", "0 6 29 2 *", ZoneId.of("Europe/Paris"));

        jobs.advance(Duration.ofDays(14));
        statements.cancel(tenant);
        jobs.advance(Duration.ofDays(14));

        assertThat(issued(tenant))
                .containsExactly(Instant.parse("2030-03-25T05:00:00Z"), Instant.parse("2030-04-01T04:00:00Z"));
        assertThat(issued("leap")).isEmpty();
    }

    private List<Instant> issued(String tenant) {
        return jdbc.sql("select due from statement where tenant = ? order by due")
                .param(tenant)
                .query((row, number) -> row.getObject(1, OffsetDateTime.class).toInstant())
                .list();
    }
}
