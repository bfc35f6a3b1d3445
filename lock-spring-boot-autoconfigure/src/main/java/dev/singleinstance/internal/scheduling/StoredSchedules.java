package dev.singleinstance.internal.scheduling;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.job.schedule.ScheduleParser;
import java.time.Instant;
import java.util.Optional;
import org.springframework.util.ConcurrentLruCache;

/** Reads stored schedules with Spring's crons. */
public final class StoredSchedules {
    /** The rules ask for a key's schedule and its next tick many times in each run, and keys share their schedules. */
    private static final ConcurrentLruCache<String, ActiveTriggers> PARSED = new ConcurrentLruCache<>(
            256, new ScheduleParser((cron, zone) -> CronParser.parse(cron, zone, false))::parse);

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
                .ifPresent(cron -> CronParser.check(cron, schedule.zone().orElseThrow(), now));
    }
}
