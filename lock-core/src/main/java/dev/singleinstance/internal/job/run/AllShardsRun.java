package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.RunRequest;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An operator's run of a sharded tick. It calls the method once for each shard on this instance, inside one direct run
 * that holds the job's whole lock. So the shards' own records, and what they owe, stay as they are.
 */
final class AllShardsRun implements SharedRun {
    private final Run run;
    private final RecordAccess records;
    private final int count;
    private final AtomicInteger next = new AtomicInteger();
    private final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();

    AllShardsRun(Run run, RecordAccess records) {
        this.run = run;
        this.records = records;
        this.count = run.job().settings().shards();
    }

    CompletableFuture<?> callAll() {
        // Now, since the calls may wait in an executor's queue.
        run.enter();
        int limit = run.job().settings().maxConcurrent();
        return CompletableFuture.allOf(Stream.generate(this::callNext)
                        .limit(Math.min(limit > 0 ? limit : count, Math.max(1, records.fleet.workers())))
                        .toArray(CompletableFuture<?>[]::new))
                .thenCompose(done -> run.leave(run.firing(), firstFailure.get()));
    }

    @Override
    public CompletableFuture<Optional<Run>> enter(
            Firing call, Function<Firing, CompletableFuture<Optional<Run>>> start) {
        call.settle(Optional.empty());
        return completedFuture(Optional.of(run));
    }

    @Override
    public CompletableFuture<?> leave(Firing call, @Nullable Throwable failure) {
        Outcome outcome = failure == null ? Outcome.SUCCEEDED : Outcome.FAILED;
        return completedFuture(call.result.complete(records.reporter.eventOf(run.id(), call, outcome, null, failure)));
    }

    private CompletableFuture<Boolean> callNext() {
        return completedFuture(true)
                .thenComposeAsync(
                        go -> {
                            int shard = next.getAndIncrement();
                            if (shard >= count || !run.lease().isHeld()) {
                                return completedFuture(true);
                            }
                            Firing call = new Firing(run.firing().planned, RunRequest.UNCONDITIONAL, null, this);
                            call.shard =
                                    new Firing.Shard(shard, count, run.firing().series());
                            return Futures.afterEither(run.job().call(call), (event, failure) -> {
                                firstFailure.compareAndSet(
                                        null,
                                        failure != null
                                                ? failure
                                                : event.failure().orElse(null));
                                return callNext();
                            });
                        },
                        records.time::offload);
    }
}
