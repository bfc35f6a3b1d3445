package dev.singleinstance.internal.scheduling;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.job.schedule.CronCalendar;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import org.springframework.scheduling.support.CronExpression;

/** Reads cron expressions. */
final class CronParser {
    private CronParser() {}

    /** Spring is asked only in local time. Given a zone, its answer can stand still, go back or skip a day. */
    static CronCalendar parse(String expression, ZoneId zone, boolean followsJvm) {
        CronExpression cron = CronExpression.parse(expression);
        // Its text has the fields that a macro stands for.
        return new CronCalendar(cron.toString(), local -> Optional.ofNullable(cron.next(local)), zone, followsJvm);
    }

    /** Throws {@link IllegalArgumentException} for a key's cron that is malformed or ambiguous, or will never fire. */
    static void check(String expression, ZoneId zone, Instant now) {
        String cron = "The cron " + quote(expression);
        String[] fields = expression.split(" ", -1);
        // JobSchedule has given a sixth field to each Unix cron that means the same to Spring.
        if (fields.length == 5 && !fields[2].matches("[*?]")) {
            throw new IllegalArgumentException(cron + " sets both the day of the month and the day of the week. Unix"
                    + " runs it when either matches, and Spring only when both do. Set one of them to *, or put the"
                    + " seconds in front to get Spring's meaning.");
        }
        if (fields.length == 5) {
            throw new IllegalArgumentException(cron + " has a step in its day of the week, which Unix counts from"
                    + " Sunday and Spring from Monday. List the days, as in MON,WED,FRI.");
        }
        if (fields.length == 7) {
            throw new IllegalArgumentException(cron + " has seven fields, as in Quartz. Spring has no field for the"
                    + " year, and gives Monday the number 1 where Quartz gives it 2. Remove the year, and write days"
                    + " of the week by name, as in MON.");
        }
        if (parse(expression, zone, false).nextAfter(now).isEmpty()) {
            throw new IllegalArgumentException(cron + " never fires");
        }
    }
}
