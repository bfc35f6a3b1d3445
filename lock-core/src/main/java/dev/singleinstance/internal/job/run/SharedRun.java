package dev.singleinstance.internal.job.run;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A run in which the job's method is called several times. */
sealed interface SharedRun permits AllShardsRun, TaskRun {

    /**
     * The run, once the call may enter it, or empty if the call is skipped.
     *
     * @param start tries to start a run for a firing
     */
    CompletableFuture<Optional<Run>> enter(Firing call, Function<Firing, CompletableFuture<Optional<Run>>> start);

    CompletableFuture<?> leave(Firing call, @Nullable Throwable failure);
}
