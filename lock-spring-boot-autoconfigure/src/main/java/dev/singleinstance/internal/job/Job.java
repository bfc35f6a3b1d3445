package dev.singleinstance.internal.job;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.store.Part;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A job that this instance has code for, or one of its parts: a key or a shard. A part is made anew for each use. Nothing
 * that the fleet owes is kept here: that is in the record.
 */
public final class Job {
    /**
     * The ticks that this instance has skipped because the record was too far ahead of its clock, and what the record
     * showed for their trigger then. The count starts again when that changes.
     */
    private record Standstill(@Nullable Instant progress, boolean running, Set<Object> ticks) {}

    /** Since when no instance has touched shards that are due. See {@code Shards.helpIfNobodyDoes}. */
    record Neglect(long revisions, long sinceNanos) {}

    /** The record as this instance last read or wrote it. Null if it could not be decoded. */
    record Seen(@Nullable JobRecord record, Instant at) {}

    private static final int MAX_KEY_LENGTH = 512;

    final @Nullable Part part;
    final Instant definedAt;
    final RunsHere runsHere = new RunsHere();
    volatile JobSettings settings;
    volatile ActiveTriggers triggers = new ActiveTriggers(List.of());
    /** The run that was last started here, until it has released its lock. */
    final AtomicReference<@Nullable Run> run = new AtomicReference<>();

    /** A cron's run may write its outcome and release its lock in the background. This completes when it has. */
    volatile CompletableFuture<?> finishing = CompletableFuture.completedFuture(true);

    /** Hears when a part is due, if this instance knows that without asking the index. */
    volatile Consumer<Instant> onPartDue = at -> {};

    /** When the first of its parts is due, as last read. */
    volatile @Nullable Instant partsDue;

    volatile @Nullable Seen seen;
    /** Whether {@link #seen} always has the record's text, without which a run cannot start from it. */
    volatile boolean keepsText;

    volatile boolean hasClaimedShards;
    /** Whether its record has had this application's name. It is not checked again, so that a rename can be deployed. */
    volatile boolean isOwned;
    /** Why it does not run, if its record is another application's. */
    volatile @Nullable SetupException conflict;

    volatile @Nullable Neglect neglect;

    /** A tick whose shards this instance runs although it is configured without shards, because no peer does. */
    volatile @Nullable ShardedTick helpsWith;

    private final Job whole;
    private final String name;
    private volatile @Nullable Function<Firing, CompletableFuture<JobRunEvent>> caller;
    private volatile ActiveTriggers triggersOfKey = triggers;
    private volatile boolean paused;
    private final Map<Trigger, Standstill> standstills = new HashMap<>();

    private volatile @Nullable Instant lastSuccess;
    private volatile @Nullable Instant expectedSince;

    Job(String name, JobSettings settings, Instant definedAt) {
        this.part = null;
        this.whole = this;
        this.definedAt = definedAt;
        this.name = name;
        this.settings = settings;
    }

    private Job(Job whole, Part part, JobSettings settings) {
        this.part = part;
        this.whole = whole;
        this.definedAt = whole.definedAt;
        this.name = part.name();
        this.settings = settings;
    }

    /**
     * The name of its record. A part's name contains an unprintable separator, so show it only through
     * {@link Text#quote}.
     */
    public String name() {
        return name;
    }

    /** The job that this is a part of, or itself. */
    public Job whole() {
        return whole;
    }

    public Optional<String> key() {
        return Optional.ofNullable(part)
                .filter(own -> own.kind() == Part.Kind.KEY)
                .map(Part::id);
    }

    /** From 0, and 0 unless it is a shard. */
    public int shard() {
        return part != null && part.kind() == Part.Kind.SHARD ? Integer.parseInt(part.id()) : 0;
    }

    /** Throws {@link IllegalArgumentException} if the text is no legal key. */
    public Job forKey(@Nullable String key) {
        if (key == null || key.isBlank() || key.length() > MAX_KEY_LENGTH || !Text.isWellFormed(key)) {
            throw new IllegalArgumentException("A key of job " + quote(name) + " must be 1 to " + MAX_KEY_LENGTH
                    + " whole characters and not blank, but "
                    + (key == null
                            ? "is null"
                            : key.isBlank()
                                    ? "is blank"
                                    : key.length() > MAX_KEY_LENGTH
                                            ? "has " + key.length()
                                            : "has half of a surrogate pair"));
        }
        return new Job(this, Part.key(name, key), settings);
    }

    public Job forShard(int shard) {
        return new Job(this, Part.shard(name, shard), settings.ofShard(shard));
    }

    /** Sets how a worker calls the job's method: on the calling thread, with a future of the firing's outcome. */
    public void calledBy(Function<Firing, CompletableFuture<JobRunEvent>> method) {
        caller = method;
    }

    CompletableFuture<JobRunEvent> call(Firing firing) {
        return Futures.catching(() -> requireNonNull(whole.caller).apply(firing));
    }

    Part.Kind kindOfParts() {
        return settings.keyed() ? Part.Kind.KEY : Part.Kind.SHARD;
    }

    Job forPart(String id) {
        return settings.keyed() ? new Job(this, Part.key(name, id), settings) : forShard(Integer.parseInt(id));
    }

    /** Where scheduling is off, keys still run but shards do not. */
    boolean takesParts() {
        return caller != null
                && conflict == null
                && (settings.keyed()
                        || helpsWith != null
                        || (settings.shards() > 1
                                && (hasClaimedShards || !triggers.all().isEmpty())));
    }

    /** A shard holds a range of its job's lock. */
    String lockName() {
        return key().isPresent() ? name : whole.name;
    }

    /** A part's triggers come from its record. */
    ActiveTriggers triggersOf(JobRecord record, FleetSettings fleet) {
        if (key().isEmpty()) {
            return part == null ? triggers : ShardRules.triggersOf(record);
        }
        ActiveTriggers known = triggersOfKey;
        if (!known.description().equals(record.schedule())) {
            known = fleet.schedules().apply(record.schedule().orElse(""));
            triggersOfKey = known;
        }
        return known;
    }

    public JobSettings settings() {
        return settings;
    }

    public ActiveTriggers triggers() {
        return triggers;
    }

    /** In the whole fleet, as last read: the epoch if there has been none, and empty if that is not known yet. */
    public Optional<Instant> lastSuccess() {
        return Optional.ofNullable(lastSuccess);
    }

    /** When the first run after the last success should start. Empty while the job is paused, or if that is not known. */
    public Optional<Instant> due() {
        return settings.keyed()
                ? Optional.ofNullable(partsDue).filter(at -> !paused && at.isAfter(Instant.EPOCH))
                : Optional.ofNullable(expectedSince).flatMap(this::dueAfter);
    }

    /** A success in another time zone counts for its local time here too. */
    private Optional<Instant> dueAfter(Instant since) {
        return lastSeen()
                .flatMap(JobRecord::localTimeOfSuccess)
                .map(triggers::after)
                .orElse(triggers)
                .dueAfter(since);
    }

    /** As last read. */
    public boolean wasPaused() {
        return paused;
    }

    Optional<JobRecord> lastSeen() {
        return Optional.ofNullable(seen).map(Seen::record);
    }

    JobRecord saw(JobRecord record, Instant now) {
        seen = new Seen(keepsText || part != null ? record : record.summary(), now);
        Instant success = record.lastSuccess().orElse(Instant.EPOCH);
        if (settings.keyed()) {
            // For a keyed job, this is the newest success that this instance has seen of any key. Writing each key's
            // success to the job's own record would make that record a bottleneck.
            whole.lastSuccess = Instants.later(success, whole.lastSuccess);
        } else {
            lastSuccess = success;
        }
        paused = record.paused;
        ShardedTick helped = helpsWith;
        if (helped != null && !helped.isSameAs(record.shards)) {
            helpsWith = null;
        }
        expectedSince = record.paused || record.since == null ? null : Instants.later(record.since, record.lastSuccess);
        return record;
    }

    /**
     * Notes that a firing was skipped because the record is too far ahead of this clock. Several queued firings of one
     * tick count once, since a peer had no time to change the record between them.
     */
    synchronized void sitOut(Firing firing, JobRecord record) {
        Set<Object> ticks = new HashSet<>(ticksSatOut(firing, record));
        ticks.add(tickOf(firing));
        Trigger trigger = firing.work.trigger();
        standstills.put(trigger, new Standstill(record.progressOf(trigger), isRunning(trigger, record), ticks));
    }

    synchronized int satOutBefore(Firing firing, JobRecord record) {
        return (int) ticksSatOut(firing, record).stream()
                .filter(tick -> !tick.equals(tickOf(firing)))
                .count();
    }

    private Set<Object> ticksSatOut(Firing firing, JobRecord record) {
        Trigger trigger = firing.work.trigger();
        Standstill last = standstills.get(trigger);
        return last != null
                        && Objects.equals(last.progress(), record.progressOf(trigger))
                        && last.running() == isRunning(trigger, record)
                ? last.ticks()
                : Set.of();
    }

    private static boolean isRunning(Trigger trigger, JobRecord record) {
        return record.running()
                .filter(run -> run.trigger().equals(trigger.key()))
                .isPresent();
    }

    private static Object tickOf(Firing firing) {
        return firing.tick().map(Object.class::cast).orElse(firing.id);
    }
}
