package com.example.billing.soak;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;

/** The soak's schedule, worked out without the library. A night goes by its local date. */
final class Nights {

    static final String CRON = "0 30 2 * * *";
    static final ZoneId ZONE = ZoneId.of("Europe/Berlin");

    /** The first has no 02:30, and the second has two. */
    static final List<LocalDate> CLOCK_CHANGES = List.of(LocalDate.of(2027, 3, 28), LocalDate.of(2027, 10, 31));

    private Nights() {}

    static LocalDate of(Instant instant) {
        return LocalDate.ofInstant(instant, ZONE);
    }

    static Instant tickOf(LocalDate night) {
        LocalDateTime named = night.atTime(2, 30);
        ZoneOffsetTransition change = ZONE.getRules().getTransition(named);
        return change != null && change.isGap()
                ? change.getInstant()
                : named.atZone(ZONE).withEarlierOffsetAtOverlap().toInstant();
    }
}
