package dev.singleinstance.internal.job;

import dev.singleinstance.JobRunEvent;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** One run, as the job's record has it. Immutable. */
public final class RecordedRun {

    private static final String OUTCOME = "outcome";
    private static final String RUNNING = "running";

    private final Fields fields;

    RecordedRun(Fields fields) {
        this.fields = fields;
    }

    static RecordedRun started(Firing firing, String instance, Instant now) {
        Fields run = Fields.NONE
                .with("id", firing.id())
                .with("trigger", firing.trigger().key());
        if (firing.tick().isPresent()) {
            run = run.with("tick", firing.tick().get());
        }
        if (firing.repeats().isPresent()) {
            run = run.with("rerun", firing.repeats().get().rerun() + 1);
        }
        return new RecordedRun(run.with("by", instance).with("start", now).with(OUTCOME, RUNNING));
    }

    public String trigger() {
        return fields.get("trigger").orElse("");
    }

    public Optional<Instant> tick() {
        return fields.instant("tick");
    }

    /** How often its tick had been started before. */
    public long rerun() {
        return fields.number("rerun");
    }

    public String instance() {
        return fields.get("by").orElse("");
    }

    public Optional<Instant> start() {
        return fields.instant("start");
    }

    /** Empty while it runs, and if its holder never said. */
    public Optional<Instant> end() {
        return fields.instant("end");
    }

    /** A word, since a newer release may know more outcomes. */
    public String outcome() {
        return fields.get(OUTCOME).orElse("");
    }

    boolean isRunning() {
        return outcome().equals(RUNNING);
    }

    boolean isAbandoned() {
        return outcome().equals(word(JobRunEvent.Outcome.ABANDONED));
    }

    boolean wasStopped() {
        return outcome().equals(word(JobRunEvent.Outcome.LOST)) || outcomeWithoutHolder() == JobRunEvent.Outcome.LOST;
    }

    boolean isDirect() {
        return trigger().equals(Trigger.DIRECT.key());
    }

    boolean isOf(Firing firing) {
        return fields.has("id", firing.id());
    }

    /** The attempts of one firing share an id, and differ in their start. */
    boolean isSameAs(RecordedRun other) {
        return Stream.of("id", "start").allMatch(key -> fields.get(key).equals(other.fields.get(key)));
    }

    RecordedRun ended(JobRunEvent.Outcome outcome, Instant now) {
        return new RecordedRun(fields.with(OUTCOME, word(outcome)).with("end", now));
    }

    /** Notes that an operator is taking its lock away, so that it will not pass for abandoned and be run again. */
    RecordedRun evicted() {
        return new RecordedRun(fields.with("evicted", true));
    }

    JobRunEvent.Outcome outcomeWithoutHolder() {
        return fields.has("evicted", "true") ? JobRunEvent.Outcome.LOST : JobRunEvent.Outcome.ABANDONED;
    }

    RecordedRun foundWithoutHolder() {
        return new RecordedRun(fields.with(OUTCOME, word(outcomeWithoutHolder())));
    }

    Fields fields() {
        return fields;
    }

    private static String word(JobRunEvent.Outcome outcome) {
        return outcome.name().toLowerCase(Locale.ROOT);
    }
}
