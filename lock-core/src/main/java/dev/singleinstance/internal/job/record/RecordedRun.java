package dev.singleinstance.internal.job.record;

import static java.util.stream.Collectors.toUnmodifiableSet;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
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
 * @param notes the fields that no rule reads, as they are stored: each {@link Note}, and those that this release does not know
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
        Set<Mark> marks,
        String notes) {

    static final String RUNNING = "running";

    /** What else the record says of a run. Each is stored as a field of its own. */
    public enum Mark {
        /** An operator has taken its lock away, or stopped it. */
        EVICTED,
        /** It was told to stop, and keeps its lock until its method returns. */
        STOPPED,
        /** It is safe to repeat, so it gets the default reruns. */
        SAFE,
        /** It is of a {@code once} schedule, so it gets the default retries. */
        ONE_OFF,
        /** Its instance has stopped it to shut down. */
        SHUTDOWN,
        /** And has left its tick to another instance. */
        HAND_OVER,
        /** It has given its own key another schedule, which leaves its retries alone. */
        SNOOZED,
        /** Somebody else has changed or removed its key's schedule, so its tick is not started again. */
        CALLED_OFF
    }

    /** What the record says of a run for operators alone. */
    public enum Note {
        STOPPED_BY("stoppedBy"),
        /** How far it has got, and of how much. */
        DONE("done"),
        TOTAL("total"),
        /** How many steps it has committed. */
        STEPS("steps"),
        /** For a sharded tick, the first few shards that did not succeed at their first attempt, with commas between them. */
        TROUBLED_SHARDS("troubledShards");

        /** Its name in the record, the history and the endpoint. */
        public final String field;

        Note(String field) {
            this.field = field;
        }
    }

    /**
     * The attempts before a run.
     *
     * @param reruns how many were cut off
     * @param retries how many failed
     * @param handOvers how many were handed over at a shutdown
     * @param firstId the id of the first, or empty if there is none
     * @param firstStart when the first began, if the record says
     */
    public record Earlier(
            long reruns,
            long retries,
            long handOvers,
            String firstId,
            @Nullable Instant firstStart) {

        public int attempt() {
            return (int) (1 + reruns + retries + handOvers);
        }
    }

    public int attempt() {
        return earlier.attempt();
    }

    public long rerun() {
        return earlier.reruns();
    }

    /** When the first attempt of its tick began. */
    @Nullable
    public Instant firstStart() {
        return attempt() == 1 ? start : earlier.firstStart();
    }

    public boolean isRunning() {
        return outcome.equals(RUNNING);
    }

    public boolean endedAs(Outcome wanted) {
        return outcome.equals(Text.word(wanted));
    }

    /** Whether it lost its lock before it was done, and not because an operator or its {@code maxRuntime} stopped it. */
    public boolean wasCutOff() {
        return !evicted()
                && (endedAs(Outcome.ABANDONED)
                        || loss.equals(Text.word(LossReason.EXPIRED))
                        || loss.equals(Text.word(LossReason.REVOKED)));
    }

    public boolean wasGoingAt(Instant instant) {
        return start != null && !start.isAfter(instant) && (isRunning() || (end != null && !end.isBefore(instant)));
    }

    public boolean startedAfter(RecordedRun other) {
        return start != null && other.start != null && start.isAfter(other.start);
    }

    public boolean isDirect() {
        return trigger.equals(Trigger.DIRECT.key());
    }

    /** Where one firing enters its job again, its runs share an id and differ in their start. */
    public boolean isSameAs(RecordedRun other) {
        return id.equals(other.id) && Objects.equals(start, other.start);
    }

    public RecordedRun ended(Outcome as, @Nullable Instant at, Optional<LossReason> why, @Nullable Instant retry) {
        return endedWith(Text.word(as), at, why.map(Text::word).orElse(""), retry);
    }

    /** This run, with the outcome of another. */
    public RecordedRun endedLike(RecordedRun other) {
        return endedWith(other.outcome, other.end, other.loss, other.retryAt);
    }

    private RecordedRun endedWith(String as, @Nullable Instant at, String why, @Nullable Instant retry) {
        return new RecordedRun(
                id, trigger, tick, date, cause, earlier, instance, start, as, at, why, retry, marks, notes);
    }

    public RecordedRun with(Set<Mark> more) {
        Set<Mark> all = Stream.concat(marks.stream(), more.stream()).collect(toUnmodifiableSet());
        // Earlier releases know no call-off, but retry nothing without a time.
        Instant retry = all.contains(Mark.CALLED_OFF) ? null : retryAt;
        return new RecordedRun(
                id, trigger, tick, date, cause, earlier, instance, start, outcome, end, loss, retry, all, notes);
    }

    /** Empty if it has none. */
    public String note(Note note) {
        return notes.isEmpty() ? "" : new Fields(notes).text(note.field);
    }

    /** Empty text and zero remove a note. */
    public RecordedRun noted(Map<Note, ?> changes) {
        Fields fields = new Fields().putUnknown(notes);
        new TreeMap<>(changes)
                .forEach((note, value) -> fields.remove(note.field).put(note.field, value));
        return new RecordedRun(
                id,
                trigger,
                tick,
                date,
                cause,
                earlier,
                instance,
                start,
                outcome,
                end,
                loss,
                retryAt,
                marks,
                fields.toString());
    }

    /** Earlier releases know no stop, but do not repeat a run that was evicted. The first to stop it is remembered. */
    public RecordedRun stoppedBy(String who) {
        return is(Mark.STOPPED)
                ? this
                : with(Set.of(Mark.STOPPED, Mark.EVICTED)).noted(Map.of(Note.STOPPED_BY, who));
    }

    /** This run's end, joined with what others have written of it while it ran. */
    public RecordedRun joinedWith(RecordedRun stored) {
        RecordedRun own = stored.is(Mark.STOPPED) ? stoppedBy(stored.note(Note.STOPPED_BY)) : this;
        // One that got done before it heard of its stop had its lock throughout, and must not be taken for unfinished.
        boolean overruled = stored.evicted() && !(stored.is(Mark.STOPPED) && endedAs(Outcome.SUCCEEDED));
        return (overruled ? own.asEndedByOperator() : own).with(stored.marks);
    }

    public boolean is(Mark mark) {
        return marks.contains(mark);
    }

    public boolean evicted() {
        return is(Mark.EVICTED);
    }

    /** Whether it has ended in a way that says how its job is doing. */
    public boolean isVerdict() {
        return !isRunning()
                && (endedAs(Outcome.SUCCEEDED) || !(is(Mark.HAND_OVER) || is(Mark.CALLED_OFF) || is(Mark.STOPPED)));
    }

    /** A run whose lock was force-released is lost, also if it ended before a renewal could tell it so. */
    public RecordedRun asEndedByOperator() {
        return (endedAs(Outcome.LOST) ? this : ended(Outcome.LOST, end, Optional.of(LossReason.REVOKED), null))
                .with(Set.of(Mark.EVICTED));
    }
}
