package com.example.starters;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.test.AutoConfigureJobTester;
import dev.singleinstance.test.JobTester;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest
@AutoConfigureJobTester
class OneJobTest {

    @Test
    void aMinuteHasSixtyRuns(@Autowired JobTester jobs) {
        jobs.advance(Duration.ofMinutes(1));

        assertThat(jobs.runs("billing")).hasSize(60);
    }
}
