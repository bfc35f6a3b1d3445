package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.test.AutoConfigureJobTester;
import dev.singleinstance.test.JobTester;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

@JdbcTest
@Import(Orders.class)
@AutoConfigureJobTester
class OrdersTest {

    @Autowired
    JobTester jobs;

    @Autowired
    Orders orders;

    @Autowired
    Clock clock;

    @Autowired
    JdbcClient jdbc;

    @Test
    void anOpenOrderIsRemindedAfterFourteenDays() {
        orders.place(1, clock.instant().plus(Duration.ofDays(14)));

        jobs.advance(Duration.ofDays(13));
        assertThat(reminded()).isEmpty();

        jobs.advance(Duration.ofDays(1));
        assertThat(reminded()).containsExactly(1L);
    }

    @Test
    void onlyAnOrderThatIsCommittedAndStillOpenIsReminded(@Autowired PlatformTransactionManager manager) {
        Instant tomorrow = clock.instant().plus(Duration.ofDays(1));
        TransactionTemplate own = new TransactionTemplate(manager);
        own.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        own.executeWithoutResult(transaction -> {
            orders.place(1, tomorrow);
            transaction.setRollbackOnly();
        });
        orders.place(2, tomorrow);
        orders.cancel(2);
        orders.place(3, tomorrow.plus(Duration.ofDays(9)));
        orders.move(3, tomorrow);

        jobs.advanceTo(tomorrow);

        assertThat(jobs.runs("order-reminder")).hasSize(1);
        assertThat(reminded()).containsExactly(3L);
    }

    private List<Long> reminded() {
        return jdbc.sql("select order_id from reminder").query(Long.class).list();
    }
}
