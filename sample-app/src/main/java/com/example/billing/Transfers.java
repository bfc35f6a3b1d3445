package com.example.billing;

import dev.singleinstance.WithLock;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Locks both wallets. They are taken in the order of their names, so opposing transfers cannot wait for each other. */
@Service
class Transfers {

    private final JdbcClient jdbc;

    Transfers(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Returns false if the money is not there. */
    @WithLock(name = "wallet:#{#from}", maxWait = "10s")
    @WithLock(name = "wallet:#{#to}", maxWait = "10s")
    @Transactional
    public boolean transfer(long from, long to, long cents) {
        if (balance(from) < cents) {
            return false;
        }
        setBalance(from, balance(from) - cents);
        setBalance(to, balance(to) + cents);
        return true;
    }

    public long balance(long wallet) {
        return jdbc.sql("select cents from wallet where id = ?")
                .param(wallet)
                .query(Long.class)
                .single();
    }

    private void setBalance(long wallet, long cents) {
        jdbc.sql("update wallet set cents = ? where id = ?")
                .params(cents, wallet)
                .update();
    }
}
