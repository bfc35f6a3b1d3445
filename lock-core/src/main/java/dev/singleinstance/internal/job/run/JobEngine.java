package dev.singleinstance.internal.job.run;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.rules.Diagnosis;
import dev.singleinstance.internal.job.rules.FleetSettings;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.rules.Prompt;
import dev.singleinstance.internal.job.rules.Rules;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The way into the job core: starting firings, an operator's actions, and start-up and shutdown. */
public final class JobEngine {
    /**
     * How long a method may take to return once it has lost its lock. With the default shutdown time-out, this stays inside
     * the 30 s that Kubernetes allows.
     */
    static final Duration TIME_TO_STOP = Duration.ofSeconds(5);

    private static final Log log = LogFactory.getLog(JobEngine.class);
    private static final int CHECKED_AT_ONCE = 200;

    final ActiveRuns active = new ActiveRuns();
    final ClockStandstills standstills = new ClockStandstills();
    final RecordAccess records;
    final JobTimer timer;
    final WorkerPool workers;
    final UnbegunStarts unbegunStarts;
    final Doorbell doorbell;
    final ConcurrencyLimit limit;
    private final Alarm watches;
    private final LeaseManager leases;
    private final AtomicBoolean listens = new AtomicBoolean();

    public JobEngine(LeaseManager leases, StoreCalls calls, Timekeeper time, FleetSettings fleet) {
        this.leases = leases;
        this.doorbell = new Doorbell(calls);
        this.timer = new JobTimer(this, time);
        // Long enough for all triggers of a bean to arrive, so that the record does not get half of a schedule.
        JobRegistry registry = new JobRegistry(job -> timer.checkIn(Duration.ofMillis(200), job.id()), time);
        Reporter reporter = new Reporter(leases.instance(), registry.listeners(), time);
        this.records = new RecordAccess(calls, time, fleet, registry, reporter, this::expect);
        this.limit = new ConcurrencyLimit(leases, registry);
        this.watches =
                new Alarm(time, new TaskQueue(time::offload, Integer.MAX_VALUE, "looks at runs"), this::watchRuns);
        this.workers = new WorkerPool(this);
        this.unbegunStarts = new UnbegunStarts(records, active);
    }

    public KeySchedules keys() {
        return new KeySchedules(records);
    }

    public JobRegistry registry() {
        return records.registry;
    }

    /**
     * Starts a run, which the caller must leave, or skips the firing. Fails with {@link LockStoreException} only for a
     * direct call, and with {@link IllegalStateException} for a record that cannot be read.
     */
    public CompletableFuture<Optional<Run>> start(JobId id, Firing firing) {
        return firing.shared != null
                ? firing.shared.enter(firing, first -> start(id, first)).thenApply(run -> {
                    run.ifPresent(shared -> firing.progress = shared.watch.progress);
                    return run;
                })
                : new Arrival(this, id, firing).begin();
    }

    /** Starts a direct run in which this instance calls the method once for each shard. The firing tells how it goes. */
    public void startEveryShard(JobId id, Firing firing) {
        var unused = start(id, firing)
                .thenAccept(started -> started.ifPresent(run -> {
                    var unusedEnd = new AllShardsRun(run, records).callAll();
                }));
    }

    /** Reads the record. The id need not be that of a job on this instance. */
    public CompletableFuture<Diagnosis> inspect(JobId id) {
        return records.read(id).thenApply(records::diagnose);
    }

    public CompletableFuture<Boolean> setPaused(JobId id, boolean paused) {
        return setPaused(id, paused, Instant.MAX);
    }

    /** False if it read the record only after that instant, and so left it: a late request must not undo a newer one. */
    public CompletableFuture<Boolean> setPaused(JobId id, boolean paused, Instant notAfter) {
        return records.update(
                        id,
                        state -> state.now().isAfter(notAfter)
                                ? state.record()
                                : state.record().paused(paused, state.now()))
                .thenApply(snapshot -> {
                    if (!paused && id.isJob() && registry().find(id.job()).isPresent()) {
                        timer.checkIn(Duration.ZERO, id);
                        workers.pollNow(id);
                    }
                    return snapshot.record().paused() == paused;
                });
    }

    /**
     * Stops what is running of a job or a key, on any instance. False if nothing was.
     *
     * @param tick leaves the runs of other ticks alone
     */
    public CompletableFuture<Boolean> stop(JobId id, Optional<Instant> tick, String who) {
        return new Stopper(
                        records,
                        active,
                        who,
                        run -> tick.isEmpty() || tick.get().equals(run.tick()))
                .stop(id);
    }

    public String instance() {
        return leases.instance();
    }

    /** Ends the one grant that has this digest, if it still holds. The name need not be a job's. Blocks. */
    public boolean forceRelease(String name, String digest) {
        // Mark the run in the record before freeing the lock, or a peer could find the lock free and rerun the tick.
        // The holder is checked after the read, which proves that the run in the record is this holder's.
        AtomicInteger conflicts = new AtomicInteger();
        Snapshot read = Futures.await(records.read(holderOf(name, digest)));
        while (read.record().running().isPresent()
                && Futures.await(records.calls.holder(name, digest)).isPresent()
                && Futures.await(records.write(read, read.record().evicted(records.time.now()), false))
                        .isEmpty()) {
            read = Futures.await(records.afterConflict(read, conflicts));
        }
        return Futures.await(records.calls.evict(name, digest));
    }

    /**
     * Throws if a job's record is another application's. Blocks. If the store does not answer, the check is left to each
     * job's first read.
     */
    public void checkOwners() {
        List<Job> all = records.fleet.ownsJobs() ? registry().all() : List.of();
        // In portions, so that many jobs cannot make each other's reads time out.
        for (int from = 0; from < all.size(); from += CHECKED_AT_ONCE) {
            try {
                Futures.await(Futures.all(
                        all.stream()
                                .skip(from)
                                .limit(CHECKED_AT_ONCE)
                                .map(job -> records.read(job.id()))
                                .toList(),
                        read -> read));
            } catch (LockStoreException down) {
                break;
            } catch (IllegalStateException refused) {
                // A conflict is thrown below, and an unreadable record stops only its own job.
            }
        }
        records.ownership.anyConflict().ifPresent(conflict -> {
            throw conflict;
        });
    }

    /** What the health check reports: a store that grants no lock, or a job that is another application's. Blocks. */
    public Optional<String> illness() {
        try {
            Futures.await(records.calls.probe());
            return records.ownership.anyConflict().map(SetupException::getMessage);
        } catch (LockStoreException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** To be called once Spring has scheduled the jobs, so that their triggers are known. */
    public void startRecovery() {
        timer.checkAll();
        if (!listens.getAndSet(true)) {
            records.time.everySecond(() -> {
                if (active.takesTicks() && registry().hasJobs()) {
                    doorbell.listen(timer::checkAll);
                }
            });
        }
    }

    /** For a test that has put the store and the clock back: forgets all that it has seen, and looks at each job anew. */
    public void startAfresh() {
        records.ownRuns.forget();
        registry().all().forEach(job -> registry().statusOf(job.id()).forget());
        workers.forget();
        timer.forget();
        timer.checkAll();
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

    /** To be called when a run has begun. One timer serves all runs, and most end before it rings. */
    void planWatch() {
        watches.ringBy(records.time.nanoTime() + RunWatch.PERIOD.toNanos());
    }

    private void watchRuns() {
        for (Run run : active.inMethod()) {
            planWatch();
            run.watch.look();
        }
    }

    Turn turn(JobId id, CompletableFuture<Snapshot> read) {
        return new Turn(records, leases, active, id, read);
    }

    Prompt.Call callOf(JobId id, Firing firing, JobRecord record, Duration waited) {
        return new Prompt.Call(
                firing.id,
                leases.instance(),
                firing.planned,
                firing.request,
                firing.canWait(),
                firing.failure != null,
                standstills.satOutBefore(id, firing, record),
                waited);
    }

    /** For the instance that has opened a tick or changed a shard. It never fails: the timer tries again. */
    CompletableFuture<?> reviewShards(JobId id) {
        Turn turn = turn(id, records.read(id));
        return turn.play(record -> new Prompt.ReviewShards()).handle((decision, failure) -> {
            if (failure != null
                    || records.stateOf(requireNonNull(turn.snapshot())).owed().mayBeMore()) {
                timer.checkIn(failure == null ? Duration.ZERO : Rules.MOMENT, id);
            }
            return true;
        });
    }

    private void expect(JobId id, Instant due) {
        if (id.isJob()) {
            timer.checkIn(Duration.ZERO, id);
        } else {
            workers.expect(id, due);
        }
    }

    /** The job, key or shard whose run the grant would be. */
    private JobId holderOf(String name, String digest) {
        return Futures.await(records.calls.holder(name, digest))
                .map(LockState.Holder::scope)
                .flatMap(scope -> JobSettings.shardOf(scope.from(), scope.to()))
                .map(shard -> JobId.shard(name, shard))
                .orElse(JobId.parse(name));
    }
}
