package com.example.billing;

import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import java.time.Duration;
import java.time.LocalDate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

/** Locks the nights, because a rival booking has no row to lock yet. */
@Service
class Bookings {

    private final LockManager locks;
    private final JdbcClient jdbc;

    Bookings(LockManager locks, JdbcClient jdbc) {
        this.locks = locks;
        this.jdbc = jdbc;
    }

    /** Returns false if a night is taken. Call it outside a transaction: the row must commit before the release. */
    boolean book(long room, LocalDate firstNight, LocalDate lastNight) throws InterruptedException {
        LockRequest nights =
                LockRequest.exclusive("room:" + room).withRange(firstNight.toEpochDay(), lastNight.toEpochDay());
        try (Lease lease = locks.tryAcquire(nights, Duration.ofSeconds(10))
                .orElseThrow(() -> new LockBusyException("Room " + room + " is being booked"))) {
            long overlaps = jdbc.sql(
                            "select count(*) from booking where room = ? and first_night <= ? and last_night >= ?")
                    .params(room, lastNight, firstNight)
                    .query(Long.class)
                    .single();
            if (overlaps > 0) {
                return false;
            }
            jdbc.sql("insert into booking values (?, ?, ?)")
                    .params(room, firstNight, lastNight)
                    .update();
            return true;
        }
    }
}
