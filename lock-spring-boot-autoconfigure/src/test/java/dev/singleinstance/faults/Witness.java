package dev.singleinstance.faults;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.Lease;
import dev.singleinstance.LockContext;
import dev.singleinstance.faults.Event.Kind;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.context.event.EventListener;

/** Writes down each run as its job sees it, and how each firing ended, through the public API alone. Every workload reports through this. */
final class Witness {

    interface Work {
        /** Each call of {@code check} asks the lease whether it is held, and notes a yes. */
        void run(Runnable check) throws InterruptedException;
    }

    private final Journal journal;
    private final LockContext lock;
    private final AtomicLong runs = new AtomicLong();

    Witness(Journal journal, LockContext lock) {
        this.journal = journal;
        this.lock = lock;
    }

    @EventListener
    void on(JobRunEvent event) {
        String failure = event.failure().map(cause -> ": " + cause.getMessage()).orElse("");
        journal.write(Kind.REPORTED, 0, event.job(), event.scheduledAt(), event.outcome() + failure);
    }

    void observe(Work work) {
        observe(lock.lease().name(), "", work);
    }

    /** For a run of a key, or of a shard with its number as the key. */
    void observeMember(String job, Object key, Work work) {
        observe(job + "/" + key, new Run.Attempt(lock.attempt(), lock.shard(), lock.shards()).detail(), work);
    }

    private void observe(String name, String detail, Work work) {
        long run = runs.incrementAndGet();
        Lease lease = lock.lease();
        journal.write(Kind.STARTED, run, name, lock.scheduledAt(), detail);
        lease.onLoss(reason -> journal.write(Kind.TOLD, System.nanoTime(), run, reason));
        Runnable check = () -> {
            // The time comes first, so that a freeze between the two steps cannot stretch the lease.
            long asked = System.nanoTime();
            if (lease.isHeld()) {
                journal.write(Kind.HELD, asked, run, "");
            }
        };
        String failure = "";
        try {
            check.run();
            work.run(check);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException e) {
            failure = e.toString();
            throw e;
        } finally {
            check.run();
            journal.write(Kind.ENDED, System.nanoTime(), run, failure);
        }
    }
}
