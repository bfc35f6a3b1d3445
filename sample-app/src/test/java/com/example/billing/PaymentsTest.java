package com.example.billing;

import static com.example.billing.Requests.results;
import static com.example.billing.Requests.startTogether;
import static dev.singleinstance.testing.Threads.start;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.transaction.support.TransactionTemplate;

@ExtendWith(TwoInstances.Shared.class)
class PaymentsTest {

    @Test
    void racingRequestsChargeOnceAndRefundNoMoreThanWasPaid(TwoInstances app) throws Exception {
        for (long id = 1; id <= 10; id++) {
            long order = id;

            assertThat(results(startTogether(8, n -> app.bean(n, Payments.class).charge(order, 100))))
                    .containsOnlyOnce(true);
            assertThat(results(startTogether(8, n -> app.bean(n, Payments.class).refund(order, 60))))
                    .containsOnlyOnce(true);

            assertThat(app.bean(0, Payments.class).paid(order)).isEqualTo(40);
        }
    }

    @Test
    void refundWaitsForTheCommitOfItsOwnOrdersChargeOnly(TwoInstances app) {
        Payments here = app.bean(0, Payments.class);
        Payments there = app.bean(1, Payments.class);

        Future<Boolean> refund = app.bean(0, TransactionTemplate.class).execute(transaction -> {
            assertThat(here.charge(100, 500)).isTrue();
            Future<Boolean> waiting = start(() -> there.refund(100, 200));
            assertThat(start(() -> there.charge(101, 500)))
                    .succeedsWithin(Duration.ofSeconds(5))
                    .isEqualTo(true);
            assertThatThrownBy(() -> waiting.get(300, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            return waiting;
        });

        assertThat(refund).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(true);
        assertThat(here.paid(100)).isEqualTo(300);
    }
}
