package dev.singleinstance.internal.history;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.job.run.JobListener;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/**
 * Writes each job's history in the background, so that it can neither delay a run nor fail it. A job's entries go in
 * order, and no job waits for another's.
 */
public final class HistoryWriter implements JobListener, SmartLifecycle {
    public static final String RIGHTS =
            "On Redis, allow +ltrim +lpush +lrange; on etcd, the whole key prefix; on SQL, SELECT, INSERT and DELETE on single_instance_history.";

    private static final Log log = LogFactory.getLog(HistoryWriter.class);

    private static final int MAX_WAITING = 2000;
    /** It doubles, so that an entry outlasts an outage of four minutes. The runs that an outage costs matter most. */
    private static final Duration FIRST_PAUSE = Duration.ofMillis(250);

    private static final int MAX_REPEATS = 10;
    private static final Duration REST_AFTER_DENIAL = Duration.ofMinutes(1);
    private static final Duration TIME_TO_FLUSH = Duration.ofSeconds(1);

    private static final long QUIET_NANOS = Duration.ofMinutes(1).toNanos();

    /** Keys and shards end side by side, so their entries must be written side by side to keep up. */
    private static final int MEMBERS_AT_ONCE = 32;

    /** The entries of one job, or of all its keys or shards. */
    private record Waiting(TaskQueue queue, Semaphore room) {}

    private final StoreCalls calls;
    private final Timekeeper time;
    private final int size;
    private final boolean includeMessage;
    private final Executor oneThread;
    private final Map<List<Object>, Waiting> waiting = new ConcurrentHashMap<>();
    private final AtomicBoolean denialLogged = new AtomicBoolean();
    private final AtomicLong quietUntil;
    private volatile long restUntil;
    private volatile boolean running = true;

    public HistoryWriter(StoreCalls calls, Timekeeper time, int size, boolean includeMessage) {
        this.calls = calls;
        this.time = time;
        this.size = size;
        this.includeMessage = includeMessage;
        this.oneThread = new TaskQueue(time::offload, Integer.MAX_VALUE, "writes of history");
        this.restUntil = time.nanoTime();
        this.quietUntil = new AtomicLong(restUntil);
    }

    @Override
    public void recorded(JobId job, RecordedRun run, @Nullable Throwable failure, String traceId) {
        Instant foundAt = run.end() == null ? time.now().truncatedTo(ChronoUnit.MILLIS) : null;
        add(job, () -> {
            HistoryEntry entry = HistoryEntry.of(run).with("foundAt", foundAt).with("traceId", traceId);
            return failure == null ? entry : entry.withFailure(failure, includeMessage);
        });
    }

    @Override
    public void missed(JobId job, MissedTicks missed) {
        add(job, () -> HistoryEntry.of(missed));
    }

    @Override
    public void start() {
        running = true;
    }

    /** Gives the entries that wait a moment to be written. */
    @Override
    public void stop() {
        try {
            long deadline = System.nanoTime() + TIME_TO_FLUSH.toNanos();
            for (Waiting entries : waiting.values()) {
                if (entries.room().tryAcquire(MAX_WAITING, deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                    entries.room().release(MAX_WAITING);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Stops after the jobs have ended, and before the application's Redis connection factory, which is in phase 0. */
    @Override
    public int getPhase() {
        return 1;
    }

    private void add(JobId id, Supplier<HistoryEntry> entry) {
        String job = id.name();
        if (size == 0) {
            return;
        }
        Waiting entries = waiting.computeIfAbsent(
                List.of(id.job(), id.kind()),
                first -> new Waiting(
                        new TaskQueue(oneThread, id.isJob() ? 1 : MEMBERS_AT_ONCE, MAX_WAITING, "history entries"),
                        new Semaphore(MAX_WAITING)));
        if (!entries.room().tryAcquire()) {
            dropped(job, MAX_WAITING + " entries are waiting to be written");
            return;
        }
        entries.queue()
                .submit(() -> Futures.catching(() -> write(job, entry.get().text(), 0))
                        .whenComplete((done, failure) -> {
                            if (failure != null) {
                                dropped(
                                        job,
                                        String.valueOf(Futures.cause(failure).getMessage()));
                            }
                            entries.room().release();
                        }));
    }

    /** A repeat may store the entry twice, and {@link HistoryPages} shows it once. */
    private CompletableFuture<Boolean> write(String job, String text, int repeats) {
        if (!running || time.nanoTime() - restUntil < 0) {
            return completedFuture(false);
        }
        return Futures.afterEither(calls.appendHistory(job, text, size), (written, failure) -> {
            if (failure != null) {
                return repeats == MAX_REPEATS
                        ? failedFuture(failure)
                        : calls.pause(FIRST_PAUSE.multipliedBy(1L << repeats))
                                .thenCompose(over -> write(job, text, repeats + 1));
            }
            if (!written) {
                denied();
            }
            return completedFuture(written);
        });
    }

    private void denied() {
        restUntil = time.nanoTime() + REST_AFTER_DENIAL.toNanos();
        if (!denialLogged.getAndSet(true)) {
            time.log(() ->
                    log.warn("The lock store denies what the history of jobs needs, so only each job's last ten runs"
                            + " are shown, without their exceptions. Jobs run as before. " + RIGHTS
                            + " Or set lock.history.size=0."));
        }
    }

    private void dropped(String job, String reason) {
        long now = time.nanoTime();
        long until = quietUntil.get();
        if (now - until >= 0 && quietUntil.compareAndSet(until, now + QUIET_NANOS)) {
            time.log(() -> log.warn(
                    "An entry is missing from the history of job " + quote(job) + ", and more may be: " + reason));
        }
    }
}
