package dev.singleinstance.internal.job;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Text;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One run, as the job's record has it. Text that the record lacks is empty.
 *
 * @param date the local date that a daily schedule named for the tick
 * @param cause what started it, unless its trigger or a plain call did
 * @param outcome a word, since a newer release may know more outcomes
 * @param end absent while it runs, and if its holder never said
 * @param loss the {@link LossReason} of a lost run, in lower case
 * @param retryAt when a run that failed is to be retried
 * @param evicted whether an operator has taken its lock away
 * @param unknown the fields that this release does not know, as they are stored
 */
public record RecordedRun(
        String id,
        String trigger,
        @Nullable Instant tick,
        @Nullable LocalDate date,
        String cause,
        Earlier earlier,
        String instance,
        @Nullable Instant start,
        String outcome,
        @Nullable Instant end,
        String loss,
        @Nullable Instant retryAt,
        boolean evicted,
        String unknown) {

    private static final String RUNNING = "running";

    /**
     * The attempts before a run.
     *
     * @param reruns how many were cut off
     * @param retries how many failed
     * @param firstId the id of the first, or empty if there is none
     * @param firstStart when the first began, if the record says
     */
    public record Earlier(
            long reruns,
            long retries,
            String firstId,
            @Nullable Instant firstStart) {
        static Earlier of(Work work) {
            RecordedRun last = work.repeats();
            if (last == null) {
                return new Earlier(0, 0, "", null);
            }
            int retry = work.cause() == Work.Cause.RETRY ? 1 : 0;
            Earlier before = last.earlier();
            return new Earlier(
                    before.reruns + 1 - retry,
                    before.retries + retry,
                    before.firstId.isEmpty() ? last.id() : before.firstId,
                    last.firstStart());
        }

        int attempt() {
            return (int) (1 + reruns + retries);
        }
    }

    static RecordedRun started(Firing firing, @Nullable LocalDate date, String instance, Instant now) {
        Work work = firing.work;
        String cause = work.cause() == Work.Cause.FIRED
                        || work.cause() == Work.Cause.WAITING_TICK
                        || work.cause() == Work.Cause.DUE
                ? ""
                : Text.word(work.cause());
        return new RecordedRun(
                firing.id,
                work.trigger().key(),
                work.tick(),
                date,
                cause,
                Earlier.of(work),
                instance,
                now,
                RUNNING,
                null,
                "",
                null,
                false,
                "");
    }

    public int attempt() {
        return earlier.attempt();
    }

    public long rerun() {
        return earlier.reruns();
    }

    /** When the first attempt of its tick began. */
    @Nullable
    Instant firstStart() {
        return attempt() == 1 ? start : earlier.firstStart();
    }

    boolean isRunning() {
        return outcome.equals(RUNNING);
    }

    boolean endedAs(Outcome wanted) {
        return outcome.equals(Text.word(wanted));
    }

    /** Whether it lost its lock before it was done, and not because an operator or its {@code maxRuntime} stopped it. */
    boolean wasCutOff() {
        return !evicted
                && (endedAs(Outcome.ABANDONED)
                        || loss.equals(Text.word(LossReason.EXPIRED))
                        || loss.equals(Text.word(LossReason.REVOKED)));
    }

    boolean wasGoingAt(Instant instant) {
        return start != null && !start.isAfter(instant) && (isRunning() || (end != null && !end.isBefore(instant)));
    }

    boolean startedAfter(RecordedRun other) {
        return start != null && other.start != null && start.isAfter(other.start);
    }

    boolean isDirect() {
        return trigger.equals(Trigger.DIRECT.key());
    }

    /** Where one firing enters its job again, its runs share an id and differ in their start. */
    boolean isSameAs(RecordedRun other) {
        return id.equals(other.id) && Objects.equals(start, other.start);
    }

    RecordedRun ended(Outcome as, @Nullable Instant at, Optional<LossReason> why, @Nullable Instant retry) {
        return new RecordedRun(
                id,
                trigger,
                tick,
                date,
                cause,
                earlier,
                instance,
                start,
                Text.word(as),
                at,
                why.map(Text::word).orElse(""),
                retry,
                evicted,
                unknown);
    }

    RecordedRun asEvicted() {
        return new RecordedRun(
                id, trigger, tick, date, cause, earlier, instance, start, outcome, end, loss, retryAt, true, unknown);
    }

    /** A run whose lock was force-released is lost, also if it ended before a renewal could tell it so. */
    RecordedRun asEndedByOperator() {
        return (endedAs(Outcome.LOST) ? this : ended(Outcome.LOST, end, Optional.of(LossReason.REVOKED), null))
                .asEvicted();
    }
}
