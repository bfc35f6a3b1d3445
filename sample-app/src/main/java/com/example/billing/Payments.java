package com.example.billing;

import dev.singleinstance.WithLock;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Charges and refunds share a lock name, because each decides from what the other wrote. */
@Service
class Payments {

    private final JdbcClient jdbc;

    Payments(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Returns false if the order is paid already. */
    @WithLock(name = "order:#{#orderId}", maxWait = "10s")
    @Transactional
    public boolean charge(long orderId, long cents) {
        if (paid(orderId) > 0) {
            return false;
        }
        record(orderId, cents);
        return true;
    }

    /** Returns false if that is more than is left of the payment. */
    @WithLock(name = "order:#{#orderId}", maxWait = "10s")
    @Transactional
    public boolean refund(long orderId, long cents) {
        if (paid(orderId) < cents) {
            return false;
        }
        record(orderId, -cents);
        return true;
    }

    public long paid(long orderId) {
        return jdbc.sql("select coalesce(sum(cents), 0) from payment where order_id = ?")
                .param(orderId)
                .query(Long.class)
                .single();
    }

    private void record(long orderId, long cents) {
        jdbc.sql("insert into payment values (?, ?)").params(orderId, cents).update();
    }
}
