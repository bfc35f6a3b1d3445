package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.LossReason;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The runs of this instance, each from its first store call until its release, so that shutdown can wait for them. */
final class ActiveRuns {

    private final Set<HeldLease> leases = new HashSet<>();
    private final Map<JobId, Run> runs = new HashMap<>();
    private int count;
    private boolean closing;
    private boolean cutShort;

    synchronized void open() {
        closing = false;
        cutShort = false;
    }

    synchronized void refuseTicks() {
        closing = true;
    }

    synchronized boolean takesTicks() {
        return !closing;
    }

    /**
     * Counts a run in, or returns false during shutdown. A direct call is still let in then, since it uses up no tick
     * and its caller may be a shutdown hook.
     */
    synchronized boolean enter(boolean direct) {
        if (closing && !direct) {
            return false;
        }
        count++;
        return true;
    }

    synchronized void holds(HeldLease lease, boolean direct) {
        leases.add(lease);
        if (cutShort && !direct) {
            lease.lose(LossReason.SHUTDOWN);
        }
    }

    synchronized void released(HeldLease lease) {
        leases.remove(lease);
    }

    synchronized void began(Run run) {
        runs.put(run.id(), run);
    }

    synchronized void ended(Run run, HeldLease lease) {
        runs.remove(run.id(), run);
        released(lease);
    }

    /** Whether the run that the record shows in progress is one of these, and still has its lock. */
    boolean isAlive(JobId id, JobRecord record) {
        Run own;
        synchronized (this) {
            own = runs.get(id);
        }
        return own != null && own.isAliveIn(record);
    }

    synchronized Optional<Run> find(JobId id) {
        return Optional.ofNullable(runs.get(id));
    }

    synchronized List<Run> inMethod() {
        return runs.values().stream().filter(run -> !run.hasReturned()).toList();
    }

    synchronized boolean isInMethod(JobId id) {
        Run own = runs.get(id);
        return own != null && !own.hasReturned();
    }

    synchronized void leave() {
        count--;
        notifyAll();
    }

    /** Tells every run that its lease is over. Each still releases by itself, once its method has returned. */
    synchronized List<String> cutShort() {
        cutShort = true;
        leases.forEach(lease -> lease.lose(LossReason.SHUTDOWN));
        return names();
    }

    synchronized List<String> names() {
        return leases.stream().map(lease -> quote(lease.name())).sorted().toList();
    }

    synchronized boolean awaitNone(Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        while (count > 0 && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return count == 0;
    }
}
