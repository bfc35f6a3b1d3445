package dev.singleinstance.internal.job;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the fleet remembers of a job: a header with the newest tick of each trigger, then the last runs, newest first.
 * Immutable. {@code docs/how-it-works.md} gives the format.
 */
final class JobRecord {

    private static final String VERSION = "1";
    private static final int RUNS_KEPT = 10;
    private static final String ENDED = "ended";
    private static final Pattern MARK = Pattern.compile("cron|ended|rate\\..*");

    private final @Nullable String stored;
    private final Fields header;
    private final List<Fields> runs;

    private JobRecord(@Nullable String stored, Fields header, List<Fields> runs) {
        this.stored = stored;
        this.header = header;
        this.runs = runs;
    }

    static JobRecord empty() {
        return new JobRecord(null, Fields.NONE.with("v", VERSION).with("rev", 0), List.of());
    }

    static JobRecord parse(String text) {
        List<Fields> parts = Stream.of(text.split("\\|", -1)).map(Fields::parse).toList();
        Fields header = parts.get(0);
        if (!header.has("v", VERSION)) {
            throw new IllegalArgumentException("its format is not version " + VERSION);
        }
        // A damaged field fails here, and not halfway through a run.
        header.number("rev");
        header.keys().stream().filter(key -> MARK.matcher(key).matches()).forEach(header::instant);
        return new JobRecord(text, header, parts.subList(1, parts.size()));
    }

    /** The text that this record was read from, which a write must still find in place. */
    @Nullable
    String stored() {
        return stored;
    }

    /** The record as it is to be stored. The revision makes each write differ, so that no late one can match again. */
    JobRecord nextRevision() {
        Fields next = header.with("rev", header.number("rev") + 1);
        String text = Stream.concat(Stream.of(next), runs.stream())
                .map(Fields::toString)
                .collect(Collectors.joining(" | "));
        return new JobRecord(text, next, runs);
    }

    /** What a firing is compared with: the newest tick started or, for a fixed delay, the end of the last run. */
    Optional<Instant> mark(Trigger trigger) {
        return header.instant(trigger.kind() == Trigger.Kind.DELAY ? ENDED : trigger.key());
    }

    /** Changes when a run of this trigger starts or ends, and not for the job's other triggers. */
    String progress(Trigger trigger) {
        return mark(trigger) + " " + runs.stream().anyMatch(run -> run.has("trigger", trigger.key()) && isRunning(run));
    }

    boolean isNewestRun(Firing firing) {
        return !runs.isEmpty() && runs.get(0).has("id", firing.id());
    }

    /** Whether the newest run of an earlier reading is still in progress. */
    boolean showsRunning(JobRecord earlier) {
        return hasSameNewestRun(earlier) && isRunning(runs.get(0));
    }

    /** Whether the newest run of an earlier reading is still in progress, or was abandoned. */
    boolean showsUnfinished(JobRecord earlier) {
        return showsRunning(earlier)
                || (hasSameNewestRun(earlier) && runs.get(0).has("outcome", Outcome.ABANDONED.word()));
    }

    boolean hasRunInProgress() {
        return !runs.isEmpty() && isRunning(runs.get(0));
    }

    boolean showsAnotherRunning(Firing firing) {
        return hasRunInProgress() && !isNewestRun(firing);
    }

    /** A firing that enters again replaces its own run. */
    JobRecord started(Firing firing, String instance, Instant now) {
        Fields run = Fields.NONE
                .with("id", firing.id())
                .with("trigger", firing.trigger().key());
        Fields next = header;
        if (firing.tick().isPresent()) {
            run = run.with("tick", firing.tick().get());
            next = next.with(firing.trigger().key(), firing.tick().get());
        }
        run = run.with("by", instance).with("start", millis(now)).with("outcome", Outcome.RUNNING.word());
        Stream<Fields> earlier = runs.stream().skip(isNewestRun(firing) ? 1 : 0);
        return new JobRecord(
                stored,
                next,
                Stream.concat(Stream.of(run), earlier).limit(RUNS_KEPT).toList());
    }

    /** Ends the newest run. A direct call does not restart a fixed delay. */
    JobRecord ended(Outcome outcome, Instant now) {
        List<Fields> next = new ArrayList<>(runs);
        next.set(0, runs.get(0).with("outcome", outcome.word()).with("end", millis(now)));
        boolean direct = runs.get(0).has("trigger", Trigger.DIRECT.key());
        return new JobRecord(stored, direct ? header : header.with(ENDED, millis(now)), next);
    }

    /** The attempts of one firing share an id, and differ in their start. */
    private boolean hasSameNewestRun(JobRecord earlier) {
        return !runs.isEmpty()
                && Stream.of("id", "start")
                        .allMatch(key ->
                                runs.get(0).get(key).equals(earlier.runs.get(0).get(key)));
    }

    private static boolean isRunning(Fields run) {
        return run.has("outcome", Outcome.RUNNING.word());
    }

    private static Instant millis(Instant instant) {
        return instant.truncatedTo(ChronoUnit.MILLIS);
    }
}
