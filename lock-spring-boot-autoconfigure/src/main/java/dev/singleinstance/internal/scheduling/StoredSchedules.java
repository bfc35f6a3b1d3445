package dev.singleinstance.internal.scheduling;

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

/** Turns the description of a schedule back into its ticks. Its triggers can start nothing. */
public final class StoredSchedules {
    /** The rules ask for a key's schedule and its next tick many times in each run, and keys share their schedules. */
    private static final ConcurrentLruCache<String, ActiveTriggers> PARSED =
            new ConcurrentLruCache<>(256, StoredSchedules::parseAll);

    private StoredSchedules() {}

    /** Leaves out whatever names no ticks: a fixed delay, a custom trigger, or text from a newer release. */
    public static ActiveTriggers parse(String description) {
        return PARSED.get(description);
    }

    private static ActiveTriggers parseAll(String description) {
        return new ActiveTriggers(Stream.of(description.split("; ", -1))
                .flatMap(text -> parseOne(text).stream())
                .toList());
    }

    public static boolean hasTick(String description, Instant tick) {
        return parse(description).nextAfter(tick.minusNanos(1)).equals(Optional.of(tick))
                || description.equals(JobSchedule.once(tick).toString());
    }

    /** Reverses {@link JobSchedule#toString}. */
    public static Optional<JobSchedule> ofKey(String text) {
        String[] words = text.split(" ", 2);
        int lastWord = text.lastIndexOf(' ');
        return Optional.ofNullable(
                words.length < 2
                        ? null
                        : switch (words[0]) {
                            case "cron" ->
                                JobSchedule.cron(
                                        text.substring("cron".length(), lastWord),
                                        ZoneId.of(text.substring(lastWord + 1)));
                            case "every" -> JobSchedule.every(Duration.parse(words[1]));
                            case "once" -> JobSchedule.once(Instant.parse(words[1]));
                            default -> null;
                        });
    }

    /** Throws {@link IllegalArgumentException} for a cron that is malformed or ambiguous, or that will never fire. */
    public static void check(JobSchedule schedule, Instant now) {
        schedule.expression()
                .ifPresent(cron -> Crons.check(cron, schedule.zone().orElseThrow(), now));
    }

    private static Optional<ActiveTrigger> parseOne(String text) {
        try {
            if (text.startsWith("fixedRate ")) {
                return Optional.of(Schedule.rate(Duration.parse(text.substring("fixedRate ".length())), () -> null)
                        .describe());
            }
            return ofKey(text).map(schedule -> triggerOf(schedule, text));
        } catch (IllegalArgumentException | DateTimeException e) {
            return Optional.empty();
        }
    }

    /** A {@code once} has no ticks here: it does not lapse as ticks do, so it has rules of its own. */
    private static ActiveTrigger triggerOf(JobSchedule schedule, String text) {
        Optional<CronCalendar> calendar = schedule.expression()
                .map(cron -> Crons.parse(cron, schedule.zone().orElseThrow(), false));
        Function<Instant, Optional<Instant>> nextAfter = after -> calendar.isPresent()
                ? calendar.get().nextAfter(after)
                : schedule.period()
                        .map(period -> Instant.ofEpochMilli(
                                (after.toEpochMilli() / period.toMillis() + 1) * period.toMillis()));
        return new ActiveTrigger(Trigger.CRON, text, nextAfter, calendar);
    }
}
