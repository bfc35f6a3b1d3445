package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.Lease;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.RunRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All calls of one job by one execution of a task, such as a loop over tenants. The first call tries for the tick. If it
 * is skipped, so are the others. If it starts a run, the others take turns in that run, which lasts until the task has
 * returned and fails if any call did.
 */
public final class TaskRun implements SharedRun {
    private final Job job;
    private final @Nullable Firing firing;
    private final boolean hasRepeatedBefore;
    private final List<Firing> calls = new ArrayList<>();
    /** The calls that have reached the job, each with the future that its return completes. */
    private final Map<Firing, CompletableFuture<Boolean>> arrived = new HashMap<>();

    private @Nullable CompletableFuture<Optional<Run>> started;
    private CompletableFuture<?> lastTurn = completedFuture(true);
    private volatile CompletableFuture<?> ending = completedFuture(true);
    private @Nullable Run run;
    private boolean taskHasReturned;
    private boolean over;
    private int borrowers;
    /** Whether the lease was still held when the last call returned. */
    private boolean wasHeld;

    /**
     * @param firing null if the calls are all to be skipped
     * @param hasRepeatedBefore whether the task is known to call the job more than once
     */
    public TaskRun(Job job, @Nullable Firing firing, boolean hasRepeatedBefore) {
        this.job = job;
        this.firing = firing;
        this.hasRepeatedBefore = hasRepeatedBefore;
    }

    /** What the task's next call counts as. */
    public synchronized Firing nextCall() {
        if (!calls.isEmpty() && job.settings().shards() > 1) {
            throw new IllegalStateException("Job " + quote(job.name()) + " has shards, which run on other threads, so a"
                    + " task cannot call it once per tenant. Give the method a @JobKey in place of the shards.");
        }
        Firing call =
                new Firing((firing == null ? Firing.direct() : firing).planned, RunRequest.UNCONDITIONAL, null, this);
        calls.add(call);
        return call;
    }

    public synchronized boolean hasRepeated() {
        return calls.size() > 1;
    }

    /** Ends the run, unless calls on other threads are still to do that. */
    public void taskReturned() {
        synchronized (this) {
            taskHasReturned = true;
        }
        try {
            ending = endIfIdle();
        } catch (VirtualMachineError exhausted) {
            // Its lock expires. The task's other jobs must hear of the return too.
        }
    }

    /** Waits for the end that {@link #taskReturned} has begun. */
    public void awaitEnd() {
        Futures.await(ending);
    }

    /** Lets a call into the run once the one before it has returned. */
    @Override
    public CompletableFuture<Optional<Run>> enter(
            Firing call, Function<Firing, CompletableFuture<Optional<Run>>> start) {
        if (firing == null) {
            return completedFuture(Optional.empty());
        }
        CompletableFuture<Boolean> returned = new CompletableFuture<>();
        CompletableFuture<Optional<Run>> first = new CompletableFuture<>();
        CompletableFuture<Optional<Run>> turn;
        boolean starts;
        synchronized (this) {
            if (over && (calls.size() > 1 || !arrived.containsKey(call))) {
                throw new IllegalStateException(
                        "A task's call of job " + quote(job.name()) + " came after its run had ended");
            }
            // An only call that is retried on another thread can come back after the end, and starts its tick again.
            starts = started == null || over;
            started = starts ? first : started;
            run = starts ? null : run;
            over = false;
            turn = lastTurn.thenCombine(Objects.requireNonNull(started), (free, own) -> own);
            lastTurn = returned;
            arrived.put(call, returned);
        }
        if (starts) {
            var unused = Futures.catching(() -> start.apply(firing)).whenComplete((own, failure) -> {
                if (failure != null) {
                    first.completeExceptionally(failure);
                } else {
                    own.ifPresent(this::began);
                    first.complete(own);
                }
            });
        }
        return turn.thenApply(own -> own.filter(held -> mayGoOn(held, call))).whenComplete((own, failure) -> {
            if (failure != null || own.isEmpty()) {
                var unused = leave(call, failure == null ? call.failure : Futures.cause(failure));
            }
        });
    }

    @Override
    public CompletableFuture<?> leave(Firing call, @Nullable Throwable failure) {
        CompletableFuture<Boolean> returned;
        synchronized (this) {
            call.failure = failure;
            wasHeld = run != null && run.lease().isHeld();
            returned = Objects.requireNonNull(arrived.get(call));
        }
        returned.complete(true);
        return endIfIdle();
    }

    /** A retry of a call gets its own exception again, which says more than the loss. */
    private static boolean mayGoOn(Run run, Firing call) {
        if (call.failure == null) {
            run.lease().ensureHeld();
        }
        return call.failure == null || run.lease().isHeld();
    }

    private void began(Run own) {
        synchronized (this) {
            run = own;
        }
        own.task = this;
    }

    /** Whether the task has made one call, which returned under the lock. A later loss has then harmed nothing. */
    synchronized boolean isDoneUnlessCalledAgain() {
        return calls.size() == 1 && lastTurn.isDone() && wasHeld;
    }

    /** The job's {@code maxRuntime} does not limit what a task does after its only call. True if the run is to end now. */
    synchronized boolean endAtMaxRuntime() {
        boolean done = !over && borrowers == 0 && !hasRepeatedBefore && isDoneUnlessCalledAgain();
        over |= done;
        return done;
    }

    /** Lends the run's lease, while no call is using it, to other code of the task. The run lasts until it is given back. */
    public synchronized Optional<Lease> lendLease() {
        Optional<Lease> idle = Optional.ofNullable(run)
                .filter(own -> !over && lastTurn.isDone() && arrived.size() == calls.size())
                .map(Run::lease)
                .filter(Lease::isHeld);
        borrowers += idle.isPresent() ? 1 : 0;
        return idle;
    }

    public CompletableFuture<?> leaseGivenBack() {
        synchronized (this) {
            borrowers--;
        }
        return endIfIdle();
    }

    /** Needs no memory, so that the run's end is reached even if a call has used it all. */
    synchronized @Nullable Throwable failure() {
        Throwable first = null;
        for (int i = 0; i < calls.size() && first == null; i++) {
            first = calls.get(i).failure;
        }
        return first;
    }

    private CompletableFuture<?> endIfIdle() {
        Run own;
        CompletableFuture<?> turn;
        synchronized (this) {
            own = run;
            turn = lastTurn;
            if (own == null || over || borrowers > 0 || !taskHasReturned || !turn.isDone()) {
                return completedFuture(true);
            }
            over = arrived.size() == calls.size();
            if (!over) {
                // An executor may have dropped a call, or nobody may subscribe to a reactive one.
                own.afterOneTtl(() -> giveUp(own, turn));
                return completedFuture(true);
            }
        }
        return own.leave(own.firing(), failure());
    }

    private void giveUp(Run own, CompletableFuture<?> turn) {
        synchronized (this) {
            if (over || borrowers > 0 || turn != lastTurn) {
                return;
            }
            over = true;
        }
        var unused = own.leave(
                own.firing(),
                Objects.requireNonNullElseGet(
                        failure(),
                        () -> new IllegalStateException("Some of a task's calls of job " + quote(job.name())
                                + " did not reach it within its ttl")));
    }
}
