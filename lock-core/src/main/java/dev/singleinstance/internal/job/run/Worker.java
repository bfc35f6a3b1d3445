package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.store.JobId;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The turns at one key or shard. While one goes on, perhaps in a method that hangs, no other begins here. */
final class Worker {

    private final JobEngine engine;
    private final JobId id;
    private CompletableFuture<?> turn = completedFuture(true);
    private @Nullable Supplier<CompletableFuture<?>> next;
    private long lastSeenAtWork;

    Worker(JobEngine engine, JobId id) {
        this.engine = engine;
        this.id = id;
    }

    void take(Supplier<CompletableFuture<?>> another) {
        next = another;
        goOn();
    }

    boolean isFree() {
        goOn();
        lastSeenAtWork = engine.active.isInMethod(id) ? engine.records.time.nanoTime() : lastSeenAtWork;
        return turn.isDone() || engine.records.isLongOverdue(lastSeenAtWork);
    }

    private void goOn() {
        Supplier<CompletableFuture<?>> begin = next;
        if (begin != null && turn.isDone()) {
            next = null;
            lastSeenAtWork = engine.records.time.nanoTime();
            turn = begin.get();
            var unused = turn.whenComplete((done, failure) -> engine.workers.planRound());
        }
    }
}
