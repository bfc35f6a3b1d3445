package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.test.AutoConfigureJobTester;
import dev.singleinstance.test.JobTester;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.simple.JdbcClient;

@JdbcTest
@Import(Interest.class)
@AutoConfigureJobTester(start = "2030-01-01T00:00:00Z")
class InterestTest {

    @Autowired
    JobTester jobs;

    @Autowired
    JdbcClient jdbc;

    @Test
    void aFailingShardHoldsUpOnlyItsOwnDepositsAndThenResumes() {
        jdbc.sql("insert into deposit select x, 1000000 from system_range(1, 24)")
                .update();
        // The table refuses negative interest. Deposit 11 is in shard 3, between 3 and 19.
        jdbc.sql("update deposit set cents = -cents where id = 11").update();
        jobs.advanceTo(Instant.parse("2030-01-01T03:00:00Z"));
        assertThat(credited()).hasSize(22).contains(3L).doesNotContain(11L, 19L);

        jdbc.sql("update deposit set cents = -cents where id = 11").update();
        jobs.advance(Duration.ofSeconds(10));

        assertThat(credited()).isEqualTo(LongStream.rangeClosed(1, 24).boxed().toList());
    }

    private List<Long> credited() {
        return jdbc.sql("select deposit_id from interest order by deposit_id")
                .query(Long.class)
                .list();
    }
}
