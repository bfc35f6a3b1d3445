package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.store.JobId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The jobs that this instance has code for, with their triggers and listeners. */
public final class JobRegistry {

    private final Map<String, Job> byName = new ConcurrentSkipListMap<>();
    private final Map<String, JobStatus> statuses = new ConcurrentHashMap<>();
    private final List<JobListener> listeners = new CopyOnWriteArrayList<>();
    private final Consumer<Job> onChange;
    private final Timekeeper time;

    JobRegistry(Consumer<Job> onChange, Timekeeper time) {
        this.onChange = onChange;
        this.time = time;
    }

    /** Creates the job, or gives it the settings of a bean that has been refreshed. */
    public synchronized Job define(JobSettings settings) {
        Job job = byName.get(settings.request().name());
        if (job == null) {
            job = new Job(settings.request().name(), settings, time.now());
            JobStatus status = new JobStatus(job);
            statuses.put(job.name(), status);
            byName.put(job.name(), job);
            listeners.forEach(listener -> listener.declared(status));
            onChange.accept(job);
        }
        job.redefine(settings);
        return job;
    }

    /** The dispatcher has the scheduler call the guarded method with a firing, and does not wait for it */
    public synchronized void addTrigger(Job job, ActiveTrigger trigger, Consumer<Firing> dispatcher) {
        job.register(Stream.concat(Stream.of(new Job.Registration(trigger, dispatcher)), job.registrations().stream())
                .toList());
        onChange.accept(job);
    }

    public synchronized void removeTrigger(Job job, ActiveTrigger trigger) {
        job.register(job.registrations().stream()
                .filter(other -> !other.trigger().equals(trigger))
                .toList());
    }

    public Optional<Job> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** The job of that id or, if this instance has no code for it, a stand-in that can run nothing. */
    public Job jobOf(JobId id) {
        return find(id.job()).orElseGet(() -> new Job(id.job(), JobSettings.NONE, time.now()));
    }

    /** That of a stand-in is not kept. */
    public JobStatus statusOf(JobId id) {
        JobStatus status = statuses.get(id.job());
        return status != null ? status : new JobStatus(jobOf(id));
    }

    boolean hasJobs() {
        return !byName.isEmpty();
    }

    /** By name. */
    public List<Job> all() {
        return List.copyOf(byName.values());
    }

    public synchronized void addListener(JobListener listener) {
        listeners.add(listener);
        statuses.values().forEach(listener::declared);
    }

    List<JobListener> listeners() {
        return listeners;
    }
}
