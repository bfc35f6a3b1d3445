package dev.singleinstance.internal.job.run;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.store.JobId;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A job that this instance has code for: its settings, its triggers and the way to its method. */
public final class Job {

    /** The dispatcher has the scheduler call the guarded method with a firing, and does not wait for it */
    public record Registration(ActiveTrigger trigger, Consumer<Firing> dispatcher) {}

    private final JobId id;
    final Instant definedAt;
    private volatile JobSettings settings;
    private volatile List<Registration> registrations = List.of();
    private volatile @Nullable Function<Firing, CompletableFuture<JobRunEvent>> caller;

    Job(String name, JobSettings settings, Instant definedAt) {
        this.id = JobId.of(name);
        this.settings = settings;
        this.definedAt = definedAt;
    }

    public JobId id() {
        return id;
    }

    public String name() {
        return id.job();
    }

    public JobSettings settings() {
        return settings;
    }

    public ActiveTriggers triggers() {
        return new ActiveTriggers(
                registrations.stream().map(Registration::trigger).toList());
    }

    /** Newest first. */
    public List<Registration> registrations() {
        return registrations;
    }

    /** Sets how a worker calls the job's method: on the calling thread, with a future of the firing's outcome. */
    public void calledBy(Function<Firing, CompletableFuture<JobRunEvent>> method) {
        caller = method;
    }

    void redefine(JobSettings next) {
        settings = next;
    }

    void register(List<Registration> all) {
        registrations = all;
    }

    boolean isCallable() {
        return caller != null;
    }

    CompletableFuture<JobRunEvent> call(Firing firing) {
        return Futures.catching(() -> requireNonNull(caller).apply(firing));
    }

    /** Hands the firing to the scheduler of its trigger. False if that trigger is gone. */
    boolean dispatch(Firing firing) {
        Optional<Registration> own = registrations.stream()
                .filter(registration -> registration.trigger().trigger().equals(firing.planned.trigger()))
                .findFirst();
        own.ifPresent(registration -> registration.dispatcher().accept(firing));
        return own.isPresent();
    }
}
