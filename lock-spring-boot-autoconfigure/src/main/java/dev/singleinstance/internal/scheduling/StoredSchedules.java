package dev.singleinstance.internal.scheduling;

import dev.singleinstance.internal.job.schedule.ScheduleParser;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.CronCalendar;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.util.ConcurrentLruCache;

/** Reads stored schedules with Spring's crons. */
public final class StoredSchedules {
    /** The rules ask for a key's schedule and its next tick many times in each run, and keys share their schedules. */
    private static final ConcurrentLruCache<String, ActiveTriggers> PARSED =
            new ConcurrentLruCache<>(256, new ScheduleParser((cron, zone) -> Crons.parse(cron, zone, false))::parse);

    private StoredSchedules() {}

    
    public static ActiveTriggers parse(String description) {
        return PARSED.get(description);
    }

    

    public static boolean hasTick(String description, Instant tick) {
        return parse(description).nextAfter(tick.minusNanos(1)).equals(Optional.of(tick))
                || description.equals(JobSchedule.once(tick).toString());
    }

    

    /** Throws {@link IllegalArgumentException} for a cron that is malformed or ambiguous, or that will never fire. */
    public static void check(JobSchedule schedule, Instant now) {
        schedule.expression()
                .ifPresent(cron -> Crons.check(cron, schedule.zone().orElseThrow(), now));
    }

    
}
