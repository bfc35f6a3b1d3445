package dev.singleinstance.internal.job;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.Part;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The way into the job core: starting firings, an operator's actions, and start-up and shutdown. */
public final class Jobs {
    private static final Log log = LogFactory.getLog(Jobs.class);

    /** With the default shutdown time-out, this stays inside the 30 s that Kubernetes allows. */
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);

    private static final int CHECKED_AT_ONCE = 200;

    private final JobRecords records;
    private final Timekeeper time;
    private final JobRunner runner;
    private final ActiveRuns active;
    private final Reconciler reconciler;
    private final JobRegistry registry;
    private final StoredKeys keys;

    public Jobs(LeaseManager leases, StoreCalls calls, Timekeeper time, FleetSettings fleet) {
        List<JobListener> listeners = new CopyOnWriteArrayList<>();
        this.records = new JobRecords(calls, time, fleet, new Reporter(leases.instance(), listeners, time));
        this.time = time;
        this.runner = new JobRunner(leases, records);
        this.active = runner.active;
        this.reconciler = new Reconciler(runner);
        this.registry = new JobRegistry(listeners, reconciler, time);
        this.keys = new StoredKeys(records, registry);
    }

    public StoredKeys keys() {
        return keys;
    }

    public JobRegistry registry() {
        return registry;
    }

    /**
     * Starts a run, which the caller must finish, or skips the firing. Fails with {@link LockStoreException} only for a
     * direct call, and with {@link IllegalStateException} for a record that cannot be read.
     */
    public CompletableFuture<Optional<Run>> start(Job job, Firing firing) {
        return runner.start(job, firing, reconciler);
    }

    /** Starts a direct run in which this instance calls the method once for each shard. The firing tells how it goes. */
    public void startEveryShard(Job job, Firing firing) {
        var unused = start(job, firing)
                .thenAccept(started -> started.ifPresent(run -> {
                    var unusedEnd = reconciler.shards.runAll(run, job.settings.shards());
                }));
    }

    public CompletableFuture<JobRecord> recordOf(Job job) {
        return records.read(job);
    }

    /** The name need not be that of a job on this instance. */
    public CompletableFuture<JobRecord> recordOf(String name) {
        return records.read(named(name));
    }

    public Standing standingOf(Job job, JobRecord record) {
        return new Standing(job, records.rules(job, record));
    }

    /**
     * What was wrong with the job when this instance last read its record. It asks no store. The record is judged by
     * the time of that read, or a job that runs each second would seem overdue between two reads.
     */
    public Optional<Standing.Trouble> lastSeenTrouble(Job job, boolean hasFailingKeys) {
        Job.Seen seen = job.seen;
        if (seen == null) {
            return Optional.of(Standing.Trouble.FAILING).filter(failing -> hasFailingKeys);
        }
        JobRecord record = seen.record();
        try {
            return record == null
                    ? Optional.of(Standing.Trouble.UNREADABLE)
                    : new Standing(job, records.rules(job, record).at(seen.at())).trouble(hasFailingKeys);
        } catch (IllegalArgumentException | DateTimeException damagedOlderRun) {
            return Optional.of(Standing.Trouble.UNREADABLE);
        }
    }

    public CompletableFuture<Boolean> setPaused(Job job, boolean paused) {
        return setPaused(job, paused, Instant.MAX);
    }

    /** False if it read the record only after that instant, and so left it: a late request must not undo a newer one. */
    public CompletableFuture<Boolean> setPaused(Job job, boolean paused, Instant notAfter) {
        return records.update(job, record -> time.now().isAfter(notAfter) ? record : record.paused(paused, time.now()))
                .thenApply(record -> record.paused == paused);
    }

    /** Ends the one grant that has this digest, if it still holds. The name need not be a job's. Blocks. */
    public boolean forceRelease(String name, String digest) {
        Job job = holderOf(name, digest);
        // A run that has ended here is about to release by itself, and must store its outcome first.
        Futures.await(job.finishing);
        // Mark the run in the record before freeing the lock, or a peer could find the lock free and rerun the tick.
        // The holder is checked after the read, which proves that the run in the record is this holder's.
        JobRecord record;
        do {
            record = Futures.await(records.read(job));
        } while (record.running().isPresent()
                && Futures.await(records.calls().holder(name, digest)).isPresent()
                && Futures.await(records.write(job, record.evicted(time.now()), false))
                        .isEmpty());
        return Futures.await(records.calls().evict(name, digest));
    }

    /**
     * Throws if a job's record is another application's. Blocks. If the store does not answer, the check is left to each
     * job's first read.
     */
    public void checkOwners() {
        if (records.fleet().ownsJobs()) {
            List<Job> all = registry.all();
            // In portions, so that many jobs cannot make each other's reads time out.
            for (int from = 0; from < all.size(); from += CHECKED_AT_ONCE) {
                try {
                    Futures.await(Futures.all(
                            all.stream()
                                    .skip(from)
                                    .limit(CHECKED_AT_ONCE)
                                    .map(records::read)
                                    .toList(),
                            read -> read));
                } catch (LockStoreException down) {
                    break;
                } catch (IllegalStateException refused) {
                    // A conflict is thrown below, and an unreadable record stops only its own job.
                }
            }
        }
        conflict().ifPresent(conflict -> {
            throw conflict;
        });
    }

    /** What the health check reports: a store that grants no lock, or a job that is another application's. Blocks. */
    public Optional<String> illness() {
        try {
            Futures.await(records.calls().probe());
            return conflict().map(SetupException::getMessage);
        } catch (LockStoreException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private Optional<SetupException> conflict() {
        return registry.all().stream()
                .map(job -> job.conflict)
                .filter(Objects::nonNull)
                .findFirst();
    }

    /** To be called once Spring has scheduled the jobs, so that their triggers are known. */
    public void startRecovery() {
        reconciler.start(registry.all());
    }

    public void open() {
        active.open();
    }

    public void refuseTicks() {
        active.refuseTicks();
    }

    /** Takes no new tick, waits for the runs while their leases are renewed, and then ends those leases. */
    public void drain(Duration timeout) {
        active.refuseTicks();
        try {
            if (active.awaitNone(timeout)) {
                return;
            }
            log.warn("Stopping the jobs that have outlasted lock.shutdown-timeout: " + active.cutShort());
            if (!active.awaitNone(TIME_TO_STOP)) {
                log.warn("These jobs have not stopped, so their locks are left to expire: " + active.names());
            }
        } catch (InterruptedException e) {
            active.cutShort();
            Thread.currentThread().interrupt();
        }
    }

    /** The job, key or shard whose run the grant would be. */
    private Job holderOf(String name, String digest) {
        Job job = named(name);
        return Futures.await(records.calls().holder(name, digest))
                .map(LockState.Holder::scope)
                .filter(scope ->
                        scope.from() == scope.to() && scope.from() >= 0 && scope.from() < JobSettings.MAX_SHARDS)
                .map(scope -> job.forShard((int) scope.from()))
                .orElse(job);
    }

    private Job named(String name) {
        Optional<Part> key = Part.named(name);
        return key.isPresent()
                ? named(key.get().job()).forKey(key.get().id())
                : registry.find(name).orElseGet(() -> new Job(name, JobSettings.NONE, time.now()));
    }
}
