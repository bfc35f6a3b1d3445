package com.example.billing;

import static com.example.billing.Requests.results;
import static com.example.billing.Requests.startTogether;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.jdbc.core.simple.JdbcClient;

@ExtendWith(TwoInstances.Shared.class)
class TransfersTest {

    @Test
    void opposingTransfersAllSucceedAndLoseNoMoney(TwoInstances app) throws Exception {
        app.bean(0, JdbcClient.class)
                .sql("insert into wallet values (1, 1000), (2, 1000)")
                .update();

        assertThat(results(startTogether(
                        10,
                        n -> n < 5
                                ? app.bean(n, Transfers.class).transfer(1, 2, 10)
                                : app.bean(n, Transfers.class).transfer(2, 1, 1))))
                .containsOnly(true);

        assertThat(app.bean(0, Transfers.class).balance(1)).isEqualTo(955);
        assertThat(app.bean(0, Transfers.class).balance(2)).isEqualTo(1045);
    }
}
