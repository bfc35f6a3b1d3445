package com.example.billing;

import static com.example.billing.Requests.results;
import static com.example.billing.Requests.startTogether;
import static dev.singleinstance.testing.Threads.start;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import java.time.Duration;
import java.time.LocalDate;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(TwoInstances.Shared.class)
class BookingsTest {

    @Test
    void oneOfManyOverlappingBookingsSucceeds(TwoInstances app) throws Exception {
        for (long id = 1; id <= 20; id++) {
            long room = id;

            // The stays all differ, and share only the tenth.
            var requests = startTogether(8, n -> app.bean(n, Bookings.class).book(room, may(10 - n), may(10 + n)));

            assertThat(results(requests)).containsOnlyOnce(true);
        }
    }

    @Test
    void onlyOverlappingBookingsWait(TwoInstances app) throws Exception {
        Bookings there = app.bean(1, Bookings.class);
        LockRequest nights = LockRequest.exclusive("room:100").withRange(may(10).toEpochDay(), may(20).toEpochDay());

        Future<Boolean> overlapping;
        try (Lease lease = app.bean(0, LockManager.class).tryAcquire(nights).orElseThrow()) {
            overlapping = start(() -> there.book(100, may(5), may(10)));

            assertThat(there.book(100, may(21), may(25))).isTrue();
            assertThatThrownBy(() -> overlapping.get(300, TimeUnit.MILLISECONDS))
                    .isInstanceOf(TimeoutException.class);
        }

        assertThat(overlapping).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(true);
    }

    private static LocalDate may(int day) {
        return LocalDate.of(2030, 5, day);
    }
}
