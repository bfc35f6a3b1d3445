package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobScheduler;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

@ExtendWith(TwoInstances.Shared.class)
class OrdersTest {

    @Test
    void onlyAnOrderThatIsCommittedAndStillOpenIsReminded(TwoInstances app) {
        Orders orders = app.bean(0, Orders.class);
        JdbcClient jdbc = app.bean(0, JdbcClient.class);
        Instant tomorrow = Instant.now().plus(Duration.ofDays(1));
        app.bean(0, TransactionTemplate.class).executeWithoutResult(transaction -> {
            orders.place(1, Instant.now());
            transaction.setRollbackOnly();
        });
        orders.place(2, tomorrow);
        orders.cancel(2);
        orders.place(3, tomorrow);

        orders.move(3, Instant.now());

        await().untilAsserted(() -> assertThat(app.bean(1, JobScheduler.class).keys("order-reminder"))
                .isEmpty());
        assertThat(jdbc.sql("select order_id from reminder").query(Long.class).list())
                .containsExactly(3L);
    }
}
