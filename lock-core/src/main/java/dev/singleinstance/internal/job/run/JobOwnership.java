package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.rules.FleetSettings;
import dev.singleinstance.internal.store.JobId;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps two applications from taking each other's ticks, while neither has set a key prefix. */
final class JobOwnership {
    private final FleetSettings fleet;
    private final Reporter reporter;
    /** The jobs whose record has had this application's name. They stay its own, so that a rename can be deployed. */
    private final Set<String> owned = ConcurrentHashMap.newKeySet();

    private final Map<String, SetupException> conflicts = new ConcurrentHashMap<>();

    JobOwnership(FleetSettings fleet, Reporter reporter) {
        this.fleet = fleet;
        this.reporter = reporter;
    }

    /** Throws {@link IllegalStateException} if the job is another application's. */
    void check(JobId job, JobRecord record) {
        String owner = record.application();
        if (!fleet.ownsJobs() || owner.isEmpty() || owner.equals(fleet.application())) {
            conflicts.remove(job.job());
            if (fleet.ownsJobs() && !owner.isEmpty()) {
                owned.add(job.job());
            }
        } else if (owned.contains(job.job())) {
            reporter.takenOver(job, owner);
        } else {
            SetupException conflict = new SetupException(
                    "Job " + quote(job.job()) + " belongs to application " + quote(owner)
                            + " in the lock store, but this one's spring.application.name is "
                            + quote(fleet.application()) + ". The two would take each other's ticks.",
                    "If they are two applications, give this one its own lock.key-prefix, such as 'shop:lock:'. If"
                            + " they are one, as after a rename, say so by setting lock.key-prefix to 'lock:'.");
            conflicts.put(job.job(), conflict);
            throw new IllegalStateException(conflict.getMessage());
        }
    }

    boolean isForeign(JobId job) {
        return conflicts.containsKey(job.job());
    }

    Optional<SetupException> anyConflict() {
        return conflicts.values().stream().findAny();
    }
}
