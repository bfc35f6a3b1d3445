package com.example.billing;

import static com.example.billing.Requests.results;
import static com.example.billing.Requests.startTogether;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(TwoInstances.Shared.class)
class TaxServiceTest {

    @Test
    void threeCallsRunAtOnceAndAnOperatorSeesWhoWaits(TwoInstances app) throws Exception {
        AtomicInteger begun = new AtomicInteger();
        CountDownLatch answered = new CountDownLatch(1);

        var calls = startTogether(
                8,
                n -> app.bean(n, TaxService.class).call(() -> {
                    begun.incrementAndGet();
                    answered.await();
                    return true;
                }));

        await().until(() -> begun.get() == 3
                && app.first().get("locks/tax-api").body().path("waiters").asInt() == 5);
        var lock = app.first().get("locks/tax-api").body();
        assertThat(lock.path("holders"))
                .extracting(holder -> holder.path("permit").asInt())
                .containsExactlyInAnyOrder(1, 2, 3);
        assertThat(lock.path("waitingInstances"))
                .extracting(instance -> instance.asString())
                .containsExactlyInAnyOrder("first", "second");
        answered.countDown();
        assertThat(results(calls)).hasSize(8).containsOnly(true);
    }
}
