package com.example.billing;

import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockLostException;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import java.time.Duration;
import java.util.function.Supplier;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

/** Lets the table judge each write, because a holder can freeze between checking its lease and writing. */
@Service
class SalesReport {

    private final LockManager locks;
    private final JdbcClient jdbc;

    SalesReport(LockManager locks, JdbcClient jdbc) {
        this.locks = locks;
        this.jdbc = jdbc;
    }

    void publish(Supplier<String> render) throws InterruptedException {
        try (Lease lease = locks.tryAcquire(LockRequest.exclusive("sales-report"), Duration.ofSeconds(10))
                .orElseThrow(() -> new LockBusyException("The sales report is being published"))) {
            long token = lease.fencingToken();
            int rows = jdbc.sql("update report set body = ?, fence = ? where name = 'sales' and fence <= ?")
                    .params(render.get(), token, token)
                    .update();
            if (rows == 0) {
                throw new LockLostException("A later holder has published the sales report");
            }
        }
    }

    String read() {
        return jdbc.sql("select body from report where name = 'sales'")
                .query(String.class)
                .single();
    }
}
