package dev.singleinstance.internal.job.rules;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A job, a key or a shard at one instant: its record, and this instance's settings for it.
 *
 * @param triggers a job's own, or those that a member's record gives it; less the local times that have run elsewhere
 * @param parent for a key or a shard, the record of its job
 */
public record JobState(
        JobId id,
        JobSettings settings,
        FleetSettings fleet,
        ActiveTriggers triggers,
        JobRecord record,
        @Nullable JobRecord parent,
        Instant now) {

    /** Takes the settings and triggers of the job, also for one of its keys or shards. */
    public static JobState of(
            JobId id,
            JobSettings settings,
            FleetSettings fleet,
            ActiveTriggers triggers,
            JobRecord record,
            @Nullable JobRecord parent,
            Instant now) {
        ActiveTriggers own = switch (id.kind()) {
            case JOB -> new CalendarRules(triggers, record, fleet).remaining();
            case KEY -> fleet.schedules().apply(requireNonNullElse(record.schedule(), ""));
            case SHARD -> ShardRules.triggersOf(record, requireNonNull(parent));
        };
        return new JobState(
                id, id.isShard() ? settings.ofShard(id.shard()) : settings, fleet, own, record, parent, now);
    }

    /** A key or a shard is paused with its job too. */
    public boolean isPaused() {
        return record.paused() || (parent != null && parent.paused());
    }

    public Duration ttl() {
        return settings.request().ttl().orElse(fleet.defaultTtl());
    }

    public OwedRuns owed() {
        return new OwedRuns(this, record, settings);
    }

    public CalendarRules calendar() {
        return new CalendarRules(triggers, record, fleet);
    }

    /** For a record that differs in its runs, and not in its schedule. */
    public JobState with(JobRecord changed) {
        return new JobState(id, settings, fleet, triggers, changed, parent, now);
    }

    JobState at(Instant instant) {
        return new JobState(id, settings, fleet, triggers, record, parent, instant);
    }

    /** Whether the job's last tick has shards at work, so that the next one cannot start. */
    boolean waitsForShards() {
        return id.isJob() && record.shards() != null && record.shards().pending();
    }

    /** The ticks of a schedule, as the record describes it. */
    ActiveTriggers ticksOf(@Nullable String schedule) {
        return isOwnSchedule(schedule) ? triggers : fleet.schedules().apply(requireNonNullElse(schedule, ""));
    }

    boolean isOwnSchedule(@Nullable String schedule) {
        return schedule != null && triggers.isDescribedBy(schedule);
    }

    boolean isSameSchedule(@Nullable String one, @Nullable String other) {
        return Objects.equals(one, other) || (isOwnSchedule(one) && isOwnSchedule(other));
    }
}
