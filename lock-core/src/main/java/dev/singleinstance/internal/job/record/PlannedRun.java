package dev.singleinstance.internal.job.record;

import static dev.singleinstance.internal.job.schedule.Instants.millis;

import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A run that is about to be started, and why.
 *
 * @param repeats the run that it starts again
 */
public record PlannedRun(
        Trigger trigger,
        @Nullable Instant tick,
        Cause cause,
        @Nullable RecordedRun repeats) {

    public enum Cause {
        /** Its trigger fired, or the method was called. */
        FIRED,
        OPERATOR,
        WAITING_TICK,
        /** A key's or a shard's tick. */
        DUE,
        CATCH_UP,
        RERUN,
        RETRY,
        HAND_OVER
    }

    public PlannedRun(Trigger trigger, @Nullable Instant tick, Cause cause) {
        this(trigger, tick, cause, null);
    }

    /** Whether it comes from the record, and so is due only while the record says so. */
    public boolean isOwed() {
        return cause != Cause.FIRED && cause != Cause.OPERATOR;
    }

    public boolean isDirect() {
        return trigger.equals(Trigger.DIRECT);
    }

    public boolean isCron() {
        return trigger.equals(Trigger.CRON);
    }

    public RecordedRun.Earlier earlier() {
        if (repeats == null) {
            return new RecordedRun.Earlier(0, 0, 0, "", null);
        }

        RecordedRun.Earlier before = repeats.earlier();
        return new RecordedRun.Earlier(
                before.reruns() + (cause == Cause.RERUN ? 1 : 0),
                before.retries() + (cause == Cause.RETRY ? 1 : 0),
                before.handOvers() + (cause == Cause.HAND_OVER ? 1 : 0),
                before.firstId().isEmpty() ? repeats.id() : before.firstId(),
                repeats.firstStart());
    }

    /** Its entry in the record. */
    public RecordedRun started(String id, @Nullable LocalDate date, String instance, Instant now) {
        String why = cause == Cause.FIRED || cause == Cause.WAITING_TICK || cause == Cause.DUE ? "" : Text.word(cause);
        return new RecordedRun(
                id,
                trigger.key(),
                tick,
                date,
                why,
                earlier(),
                instance,
                millis(now),
                RecordedRun.RUNNING,
                null,
                "",
                null,
                Set.of(),
                "");
    }
}
