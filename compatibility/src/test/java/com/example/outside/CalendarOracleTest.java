package com.example.outside;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.scheduling.StoredSchedules;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Compares the calendar with a clock that is watched minute by minute. It is here, and not in the library's own tests,
 * because Spring parses the crons and differs between Boot's lines.
 */
class CalendarOracleTest {
    private static final int MINUTES_EACH_SIDE = 26 * 60;

    private record Field(String text, IntPredicate matches) {}

    private record Cron(Field minute, Field hour, Field dayOfWeek) {
        boolean matches(LocalDateTime time) {
            return minute.matches.test(time.getMinute())
                    && hour.matches.test(time.getHour())
                    && dayOfWeek.matches.test(time.getDayOfWeek().getValue());
        }

        boolean isFixed() {
            return !minute.text.startsWith("*") && !hour.text.startsWith("*");
        }

        @Override
        public String toString() {
            return "0 " + minute.text + " " + hour.text + " * * " + dayOfWeek.text;
        }
    }

    @Test
    void seededCronsAroundTheChangesOfEveryZone() {
        Random random = new Random(2027);
        int changes = 0;
        for (String name : new TreeSet<>(ZoneId.getAvailableZoneIds())) {
            ZoneId zone = ZoneId.of(name);
            for (ZoneOffsetTransition change : changesOf(zone, random)) {
                int hour = (change.isGap() ? change.getDateTimeBefore() : change.getDateTimeAfter()).getHour();
                compare(
                        zone,
                        change.getInstant(),
                        Stream.generate(() -> cron(random, hour)).limit(4).toList());
                changes++;
            }
        }
        assertThat(changes).isGreaterThan(800);
    }

    @Test
    void cronsThatSpringGetsWrong() {
        Field any = new Field("*", value -> true);
        List<Cron> crons = List.of(
                new Cron(only(30), only(2), any), new Cron(only(0), any, any), new Cron(only(0), every(2), any));
        for (String name : List.of("Europe/Berlin", "Australia/Lord_Howe", "Africa/Cairo", "America/Nuuk")) {
            ZoneId zone = ZoneId.of(name);
            changesIn(zone, 2027, 2028).forEach(change -> compare(zone, change.getInstant(), crons));
        }
        // Samoa skipped a whole day.
        compare(ZoneId.of("Pacific/Apia"), Instant.parse("2011-12-30T10:00:00Z"), crons);
    }

    private static void compare(ZoneId zone, Instant change, List<Cron> crons) {
        Instant from = change.minus(Duration.ofMinutes(MINUTES_EACH_SIDE));
        LocalDateTime[] shown = new LocalDateTime[2 * MINUTES_EACH_SIDE];
        for (int minute = 0; minute < shown.length; minute++) {
            shown[minute] = LocalDateTime.ofInstant(from.plusSeconds(60L * minute), zone);
        }
        for (Cron cron : crons) {
            ActiveTriggers calendar = StoredSchedules.parse("cron " + cron + " " + zone);
            List<Instant> expected = watch(cron, shown, from);
            // From each tick, and from instants in and around the change.
            List<Instant> questions = new ArrayList<>(expected);
            questions.add(from);
            for (int minutes = -75; minutes <= 75; minutes += 15) {
                questions.add(change.plusSeconds(60L * minutes));
                questions.add(change.plusSeconds(60L * minutes).minusNanos(1));
            }
            TreeSet<Instant> ticks = new TreeSet<>(expected);
            Instant end = from.plusSeconds(60L * shown.length);
            for (Instant after : questions) {
                Instant answer = calendar.nextAfter(after).filter(end::isAfter).orElse(null);
                assertThat(answer).as("%s in %s after %s", cron, zone, after).isEqualTo(ticks.higher(after));
            }
        }
    }

    /** A fixed cron fires when the clock first reaches or passes one of its times; another whenever it shows one. */
    private static List<Instant> watch(Cron cron, LocalDateTime[] shown, Instant from) {
        List<Instant> ticks = new ArrayList<>();
        LocalDateTime reached = shown[0];
        for (int minute = 1; minute < shown.length; minute++) {
            boolean passesOne = false;
            while (reached.isBefore(shown[minute])) {
                reached = reached.plusMinutes(1);
                passesOne |= cron.matches(reached);
            }
            if (cron.isFixed() ? passesOne : cron.matches(shown[minute])) {
                ticks.add(from.plusSeconds(60L * minute));
            }
        }
        return ticks;
    }

    /** Those of 2027, and one from the zone's past. */
    private static List<ZoneOffsetTransition> changesOf(ZoneId zone, Random random) {
        List<ZoneOffsetTransition> changes = new ArrayList<>(changesIn(zone, 2027, 2028));
        List<ZoneOffsetTransition> past = changesIn(zone, 1980, 2027);
        if (!past.isEmpty()) {
            changes.add(past.get(random.nextInt(past.size())));
        }
        return changes;
    }

    private static List<ZoneOffsetTransition> changesIn(ZoneId zone, int fromYear, int toYear) {
        Instant end = Instant.parse(toYear + "-01-01T00:00:00Z");
        return Stream.iterate(
                        zone.getRules().nextTransition(Instant.parse(fromYear + "-01-01T00:00:00Z")),
                        change -> change != null && change.getInstant().isBefore(end),
                        change -> zone.getRules().nextTransition(change.getInstant()))
                .toList();
    }

    private static Cron cron(Random random, int hourOfChange) {
        int minute = random.nextBoolean() ? 30 * random.nextInt(2) : random.nextInt(60);
        int hour = Math.floorMod(hourOfChange + random.nextInt(5) / 2 - random.nextInt(2), 24);
        List<Field> minutes =
                List.of(only(minute), only(minute), new Field("10,40", value -> value % 30 == 10), every(20));
        List<Field> hours = List.of(
                only(hour), only(hour), new Field("0-" + hour, value -> value <= hour), every(1 + random.nextInt(3)));
        return new Cron(
                minutes.get(random.nextInt(4)),
                hours.get(random.nextInt(4)),
                random.nextInt(4) == 0 ? only(6 + random.nextInt(2)) : new Field("*", value -> true));
    }

    private static Field only(int wanted) {
        return new Field(Integer.toString(wanted), value -> value == wanted);
    }

    private static Field every(int step) {
        return new Field("*/" + step, value -> value % step == 0);
    }
}
