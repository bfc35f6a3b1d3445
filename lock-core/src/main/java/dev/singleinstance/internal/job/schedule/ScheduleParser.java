package dev.singleinstance.internal.job.schedule;

import dev.singleinstance.JobSchedule;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Turns the description of a schedule back into its ticks. Its triggers can start nothing.
 *
 * @param crons reads a cron expression, which the core cannot do by itself
 */
public record ScheduleParser(BiFunction<String, ZoneId, CronCalendar> crons) {

    /** Leaves out whatever names no ticks: a fixed delay, a custom trigger, or text from a newer release. */
    public ActiveTriggers parse(String description) {
        return new ActiveTriggers(Stream.of(description.split("; ", -1))
                .flatMap(text -> parseOne(text).stream())
                .toList());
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

    private Optional<ActiveTrigger> parseOne(String text) {
        try {
            if (text.startsWith("fixedRate ")) {
                Duration period = Duration.parse(text.substring("fixedRate ".length()));
                return Optional.of(new ActiveTrigger(
                        new Trigger(Trigger.Kind.RATE, period),
                        text,
                        after -> Optional.of(Instants.windowOf(after, period).plus(period))));
            }
            return ofKey(text).map(schedule -> triggerOf(schedule, text));
        } catch (IllegalArgumentException | DateTimeException e) {
            return Optional.empty();
        }
    }

    /** A {@code once} has no ticks here: it does not lapse as ticks do, so it has rules of its own. */
    private ActiveTrigger triggerOf(JobSchedule schedule, String text) {
        Optional<CronCalendar> calendar = schedule.expression()
                .map(cron -> crons.apply(cron, schedule.zone().orElseThrow()));
        Function<Instant, Optional<Instant>> nextAfter = after -> calendar.isPresent()
                ? calendar.get().nextAfter(after)
                : schedule.period()
                        .map(period -> Instants.windowOf(after, period).plus(period));
        return new ActiveTrigger(Trigger.CRON, text, nextAfter, calendar);
    }
}
