package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Counts the ticks that this instance has skipped because a job's record was too far ahead of its clock. A count starts
 * again when the record shows something else for that trigger, since a peer is then running the job.
 */
final class ClockStandstills {
    private record Key(JobId job, Trigger trigger) {}

    private record Standstill(@Nullable Instant progress, boolean running, Set<Object> ticks) {}

    private final Map<Key, Standstill> all = new ConcurrentHashMap<>();

    /** Several queued firings of one tick count once, since a peer had no time to change the record between them. */
    synchronized void sitOut(JobId id, Firing firing, JobRecord record) {
        Set<Object> ticks = new HashSet<>(ticksSatOut(id, firing, record));
        ticks.add(tickOf(firing));
        Trigger trigger = firing.planned.trigger();
        all.put(new Key(id, trigger), new Standstill(record.progressOf(trigger), isRunning(trigger, record), ticks));
    }

    int satOutBefore(JobId id, Firing firing, JobRecord record) {
        return (int) ticksSatOut(id, firing, record).stream()
                .filter(tick -> !tick.equals(tickOf(firing)))
                .count();
    }

    private Set<Object> ticksSatOut(JobId id, Firing firing, JobRecord record) {
        Trigger trigger = firing.planned.trigger();
        Standstill last = all.get(new Key(id, trigger));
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
