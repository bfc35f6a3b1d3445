package dev.singleinstance.internal.job;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Text;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The schedules of a keyed job's keys, as the store has them. */
public final class StoredKeys {

    private final JobRecords records;
    private final JobRegistry registry;

    StoredKeys(JobRecords records, JobRegistry registry) {
        this.records = records;
        this.registry = registry;
    }

    /** The keyed job of this name. If only other instances have its method, a stand-in that can run nothing. */
    public CompletableFuture<Optional<Job>> find(String name) {
        Optional<Job> own = registry.find(name);
        if (own.isPresent() || !Text.isWellFormed(name)) {
            return completedFuture(own.filter(job -> job.settings.keyed()));
        }
        Job standIn = new Job(name, JobSettings.NONE, records.time().now());
        return records.read(standIn).thenApply(record -> Optional.of(standIn).filter(job -> record.keyed));
    }

    /** Takes the schedule as {@code JobSchedule} describes it. */
    public CompletableFuture<?> schedule(Job key, String schedule) {
        return records.update(
                key,
                record -> record.schedule().equals(Optional.of(schedule))
                        ? record
                        // A backlog is listed under the schedule that made its ticks.
                        : withBacklog(
                                key,
                                withBacklog(key, record)
                                        .scheduled(schedule, records.time().now())));
    }

    /** Whether the key had a schedule. */
    public CompletableFuture<Boolean> unschedule(Job key) {
        return records.read(key)
                .thenCompose(first -> records.update(key, first, JobRecord::unscheduled)
                        .thenApply(record -> scheduleIn(key, first).isPresent()));
    }

    /** Empty for a {@code once} that is over. */
    public Optional<String> scheduleIn(Job key, JobRecord record) {
        return record.schedule().filter(text -> rules(key, record).isScheduled());
    }

    /** Empty while the key or its job is paused. It is in the past for a tick that waits for a worker. */
    public Optional<Instant> nextTickIn(Job key, JobRecord record) {
        KeyRules rules = rules(key, record);
        return rules.nextTick()
                .filter(tick -> !record.isPaused()
                        && rules.isScheduled()
                        && (rules.once().isEmpty() || rules.pendingOnce().isPresent()));
    }

    /** The scheduled keys, or those whose last run went wrong, from {@code from} on in the order of their bytes. */
    public CompletableFuture<List<String>> page(Job job, boolean failing, String from, int limit) {
        return records.calls().listKeys(job.name(), failing, from, limit);
    }

    private JobRecord withBacklog(Job key, JobRecord record) {
        return key.settings.keepsBacklog() ? rules(key, record).upToDate() : record;
    }

    private KeyRules rules(Job key, JobRecord record) {
        return new KeyRules(records.rules(key, record), record);
    }
}
