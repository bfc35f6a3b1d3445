package dev.singleinstance.internal.job;

import dev.singleinstance.JobRunEvent;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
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
public final class JobRecord {

    private static final String VERSION = "1";
    private static final int RUNS_KEPT = 10;
    private static final String ENDED = "ended";
    private static final String SINCE = "since";
    private static final Pattern INSTANTS = Pattern.compile("cron|rate\\..*|ended|since|success|tick|start|end");

    static final JobRecord EMPTY =
            new JobRecord(null, Fields.NONE.with("v", VERSION).with("rev", 0), List.of());

    private final @Nullable String stored;
    private final Fields header;
    private final List<RecordedRun> runs;

    private JobRecord(@Nullable String stored, Fields header, List<RecordedRun> runs) {
        this.stored = stored;
        this.header = header;
        this.runs = runs;
    }

    /** Takes from an earlier record the runs that have not changed, since checking them is most of a firing's work. */
    static JobRecord parse(String text, JobRecord earlier) {
        List<String> parts = Stream.of(text.split("\\|", -1)).map(String::strip).toList();
        Fields header = Fields.parse(parts.get(0));
        if (!header.has("v", VERSION)) {
            throw new IllegalArgumentException("its format is not version " + VERSION);
        }
        return new JobRecord(
                text,
                checked(header),
                parts.stream().skip(1).map(earlier::runFrom).toList());
    }

    public List<RecordedRun> runs() {
        return runs;
    }

    public boolean isPaused() {
        return header.has("paused", "true");
    }

    public Optional<Instant> lastSuccess() {
        return header.instant("success");
    }

    /** The schedule of the instance that last started up or ran the job. */
    public Optional<String> schedule() {
        return header.get("schedule");
    }

    /** The text that this record was read from, which a write must still find in place. */
    @Nullable
    String stored() {
        return stored;
    }

    /** The record as it is to be stored. The revision makes each write differ, so that no late one can match again. */
    JobRecord nextRevision() {
        Fields next = header.with("rev", header.number("rev") + 1);
        String text = Stream.concat(Stream.of(next), runs.stream().map(RecordedRun::fields))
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
        return mark(trigger) + " "
                + running().filter(run -> run.trigger().equals(trigger.key())).isPresent();
    }

    /** No cron tick up to this instant counts as missed. Empty if the job has never been scheduled. */
    Optional<Instant> accountedUntil() {
        Stream<Optional<Instant>> ends = runs.stream().map(run -> run.end().or(run::start));
        return header.instant(SINCE)
                .flatMap(since -> Stream.concat(Stream.of(Optional.of(since), mark(Trigger.CRON)), ends)
                        .flatMap(Optional::stream)
                        .max(Comparator.naturalOrder()));
    }

    Optional<RecordedRun> newest() {
        return runs.stream().findFirst();
    }

    Optional<RecordedRun> running() {
        return newest().filter(RecordedRun::isRunning);
    }

    Optional<RecordedRun> runningOtherThan(Firing firing) {
        return running().filter(run -> !run.isOf(firing));
    }

    /** The last scheduled run, if it was abandoned. A direct call does not overtake it. */
    Optional<RecordedRun> abandoned() {
        return runs.stream().filter(run -> !run.isDirect()).findFirst().filter(RecordedRun::isAbandoned);
    }

    boolean isNewestRun(Firing firing) {
        return newest().filter(run -> run.isOf(firing)).isPresent();
    }

    boolean showsRunning(RecordedRun run) {
        return running().filter(run::isSameAs).isPresent();
    }

    /** A firing that enters again replaces its own run. */
    JobRecord started(Firing firing, String instance, Instant now) {
        Fields next = firing.tick()
                .map(tick -> header.with(firing.trigger().key(), tick))
                .orElse(header);
        Stream<RecordedRun> earlier = runs.stream().skip(isNewestRun(firing) ? 1 : 0);
        return new JobRecord(
                stored,
                next,
                Stream.concat(Stream.of(RecordedRun.started(firing, instance, millis(now))), earlier)
                        .limit(RUNS_KEPT)
                        .toList());
    }

    /** Ends the newest run. */
    JobRecord ended(JobRunEvent.Outcome outcome, Instant now) {
        Fields next = outcome == JobRunEvent.Outcome.SUCCEEDED ? header.with("success", millis(now)) : header;
        return withNewest(restartingDelay(next, now), runs.get(0).ended(outcome, millis(now)));
    }

    /** Ends the newest run for a holder that is gone. */
    JobRecord foundWithoutHolder(Instant now) {
        return withNewest(restartingDelay(header, now), runs.get(0).foundWithoutHolder());
    }

    JobRecord evicted(Instant now) {
        return running()
                .map(run -> withNewest(header.with(SINCE, millis(now)), run.evicted()))
                .orElse(this);
    }

    JobRecord paused(boolean paused, Instant now) {
        if (paused == isPaused()) {
            return this;
        }
        return new JobRecord(stored, (paused ? header : header.with(SINCE, millis(now))).with("paused", paused), runs);
    }

    JobRecord scheduled(Schedule schedule, Instant now) {
        return schedule.description()
                .filter(description -> !header.has("schedule", description))
                .map(description -> new JobRecord(
                        stored, header.with("schedule", description).with(SINCE, millis(now)), runs))
                .orElse(this);
    }

    private RecordedRun runFrom(String text) {
        return runs.stream()
                .filter(run -> run.fields().toString().equals(text))
                .findAny()
                .orElseGet(() -> new RecordedRun(checked(Fields.parse(text))));
    }

    /** A damaged field fails here, and not halfway through a run. */
    private static Fields checked(Fields part) {
        List.of("rev", "rerun").forEach(part::number);
        part.keys().stream().filter(INSTANTS.asMatchPredicate()).forEach(part::instant);
        return part;
    }

    private Fields restartingDelay(Fields next, Instant now) {
        return runs.get(0).isDirect() ? next : next.with(ENDED, millis(now));
    }

    private JobRecord withNewest(Fields next, RecordedRun run) {
        return new JobRecord(
                stored,
                next,
                Stream.concat(Stream.of(run), runs.stream().skip(1)).toList());
    }

    private static Instant millis(Instant instant) {
        return instant.truncatedTo(ChronoUnit.MILLIS);
    }
}
