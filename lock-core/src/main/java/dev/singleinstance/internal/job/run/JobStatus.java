package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.job.schedule.Instants.later;
import static java.util.Objects.requireNonNullElse;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.rules.Diagnosis;
import dev.singleinstance.internal.job.rules.Diagnosis.Trouble;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What this instance last saw of a job, for meters and the dashboard. Asking does no I/O, and no rule acts on it. */
public final class JobStatus {

    private record Seen(Optional<Trouble> trouble, Optional<Instant> due, boolean paused) {}

    private final Job job;
    private volatile Seen seen = new Seen(Optional.empty(), Optional.empty(), false);
    private volatile @Nullable Instant lastSuccess;

    /** When the first of its keys is due. */
    volatile @Nullable Instant keysDue;

    volatile boolean hasDamagedShard;
    final Set<Run> hung = ConcurrentHashMap.newKeySet(1);

    private @Nullable Instant created;
    private @Nullable Long createdSeenAt;

    JobStatus(Job job) {
        this.job = job;
    }

    public String name() {
        return job.name();
    }

    /** In the whole fleet: the epoch if there has been none, and empty if that is not known yet. */
    public Optional<Instant> lastSuccess() {
        return Optional.ofNullable(lastSuccess);
    }

    /** When the first run after the last success should start. Empty while the job is paused, or if that is not known. */
    public Optional<Instant> due() {
        return job.settings().keyed()
                ? Optional.ofNullable(keysDue).filter(at -> !isPaused() && at.isAfter(Instant.EPOCH))
                : seen.due();
    }

    public boolean isPaused() {
        return seen.paused();
    }

    /** The record is judged as of when it was read, or a job that runs each second would seem overdue between two reads. */
    public Optional<Trouble> trouble(boolean hasFailingKeys) {
        return worstOf(seen.trouble(), hasFailingKeys);
    }

    /** Adds what the job's record cannot show. */
    public Optional<Trouble> worstOf(Optional<Trouble> inRecord, boolean hasFailingKeys) {
        return Stream.of(
                        inRecord,
                        Optional.of(Trouble.UNREADABLE).filter(trouble -> hasDamagedShard),
                        Optional.of(Trouble.HUNG).filter(trouble -> !hung.isEmpty()),
                        Optional.of(Trouble.FAILING).filter(trouble -> hasFailingKeys))
                .flatMap(Optional::stream)
                .min(Comparator.naturalOrder());
    }

    void saw(Diagnosis diagnosis) {
        JobRecord record = diagnosis.state().record();
        seen = new Seen(diagnosis.trouble(), diagnosis.due(), record.paused());
        if (job.settings().keyed()) {
            sawKey(record);
        } else {
            lastSuccess = requireNonNullElse(record.lastSuccess(), Instant.EPOCH);
        }
    }

    /** Writing each key's success to the job's own record would make that a bottleneck, so each instance keeps the newest. */
    synchronized void sawKey(JobRecord record) {
        lastSuccess = later(requireNonNullElse(record.lastSuccess(), Instant.EPOCH), lastSuccess);
    }

    /** True once for each record that has taken the place of one that this instance had seen. An older read tells nothing. */
    synchronized boolean isReplaced(@Nullable Instant recordCreated, long readAt, long now) {
        if (Objects.equals(recordCreated, created) || (createdSeenAt != null && readAt - createdSeenAt < 0)) {
            return false;
        }
        boolean replaced = created != null;
        created = recordCreated;
        createdSeenAt = now;
        return replaced;
    }

    void sawUnreadable() {
        seen = new Seen(Optional.of(Trouble.UNREADABLE), seen.due(), seen.paused());
    }

    synchronized void forget() {
        lastSuccess = null;
        created = null;
        createdSeenAt = null;
        hung.clear();
    }
}
