package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.rules.IndexRules;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.store.JobId;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The schedules of a keyed job's keys, as the store has them. */
public final class KeySchedules {
    private final RecordAccess records;

    KeySchedules(RecordAccess records) {
        this.records = records;
    }

    /** Whether there is a keyed job of this name, here or on other instances. */
    public CompletableFuture<Boolean> isKeyed(String name) {
        Optional<Job> own = records.registry.find(name);
        return own.isPresent() || !Text.isWellFormed(name)
                ? completedFuture(own.filter(job -> job.settings().keyed()).isPresent())
                : records.read(JobId.of(name)).thenApply(job -> job.record().keyed());
    }

    /** Takes the schedule as {@code JobSchedule} describes it. */
    public CompletableFuture<?> schedule(JobId key, String schedule) {
        return records.update(key, state -> {
            if (schedule.equals(state.record().schedule())) {
                return state.record();
            }
            // A backlog is listed under the schedule that made its ticks.
            JobRecord changed = withBacklog(state).scheduled(schedule, state.now());
            return withBacklog(records.stateOf(key, changed, state.parent()));
        });
    }

    /** Whether the key had a schedule. A record that cannot be read is deleted. */
    public CompletableFuture<Boolean> unschedule(JobId key) {
        return records.readText(key)
                .thenCompose(text -> records.read(key.parent()).thenCompose(job -> {
                    Snapshot first;
                    try {
                        first = records.decode(key, text, job.record(), job.readAt());
                    } catch (IllegalStateException damaged) {
                        return records.calls
                                .deleteMember(key, text.orElseThrow())
                                .thenApply(deleted -> {
                                    if (!deleted) {
                                        throw damaged;
                                    }
                                    return true;
                                });
                    }
                    return records.update(first, state -> state.record().unscheduled())
                            .thenApply(done ->
                                    IndexRules.of(records.stateOf(first)).isScheduled());
                }));
    }

    /** The scheduled keys, or those whose last run went wrong, from {@code from} on in the order of their bytes. */
    public CompletableFuture<List<String>> page(JobId job, boolean failing, String from, int limit) {
        return records.calls.listKeys(job.job(), failing, from, limit);
    }

    private static JobRecord withBacklog(JobState key) {
        return key.settings().keepsBacklog() ? IndexRules.of(key).upToDate() : key.record();
    }
}
