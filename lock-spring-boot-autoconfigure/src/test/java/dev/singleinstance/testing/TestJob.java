package dev.singleinstance.testing;

import java.util.concurrent.CompletableFuture;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.job.schedule.Trigger;
import java.util.Optional;
import java.util.function.Consumer;

/** One instance's job below Spring, with the blocking calls that the aspect would make. */
public record TestJob(JobEngine jobs, Job job) {

    public Optional<Run> start(Firing firing) {
        return Futures.await(jobs.start(job.id(), firing));
    }

    /** Ends the run as the aspect does when the method has returned. */
    public static CompletableFuture<?> leave(Run run, Throwable failure) {
        return run.leave(run.firing(), failure);
    }

    public static void finish(Run run, Throwable failure) {
        Futures.await(leave(run, failure));
    }

    public void setPaused(boolean paused) {
        Futures.await(jobs.setPaused(job.id(), paused));
    }

    /** Firings that waited come back through the dispatcher, as they would through Spring's scheduler. */
    public TestJob startingLateWith(Consumer<Firing> dispatcher) {
        jobs.registry()
                .addTrigger(job, new ActiveTrigger(Trigger.CRON, "by hand", after -> Optional.empty()), dispatcher);
        return this;
    }
}
