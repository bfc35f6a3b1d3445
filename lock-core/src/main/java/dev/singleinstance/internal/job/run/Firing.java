package dev.singleinstance.internal.job.run;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.PlannedRun.Cause;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One instance's try at a tick, or a direct call. It is either skipped or becomes a run. The same firing can reach the
 * aspect more than once: when an outer aspect such as Spring Retry calls again after a failure, and when the
 * {@link JobTimer} sends it back after it has waited for the lock or the store.
 */
public final class Firing {

    /**
     * Since when a firing has been waiting, because the lock was busy or the store failed.
     *
     * @param inRecord whether its tick has been seen among the record's waiting ticks
     */
    record Wait(Instant since, long sinceNanos, boolean inRecord) {}

    /** Which shard a run is, and of how many. The series is the id of the sharded tick. */
    record Shard(int number, int count, String series) {}

    /** Marks this firing's run in the record. */
    final String id = Long.toHexString(UUID.randomUUID().getLeastSignificantBits());

    final PlannedRun planned;
    final RunRequest request;
    /** The key or shard that a worker has made this firing for. */
    private final @Nullable JobId member;
    /** The run that this firing is one of several calls in. */
    final @Nullable SharedRun shared;

    /** The record that a worker has just read, which saves the firing's first turn a read. */
    final AtomicReference<@Nullable Snapshot> known = new AtomicReference<>();

    volatile @Nullable Shard shard;
    volatile boolean askedForShard;
    volatile @Nullable Wait wait;
    volatile @Nullable Throwable failure;
    volatile @Nullable Progress progress;
    volatile @Nullable RunDetails lastReport;

    /** Whether it was skipped because its job's {@code maxConcurrent} was reached. */
    volatile boolean metLimit;

    /** Whether an operator or a test has ended its run, so that no outer aspect may retry it. The record of a key may be gone. */
    volatile boolean wasEvicted;

    final CompletableFuture<JobRunEvent> result = new CompletableFuture<>();
    private final CompletableFuture<Optional<Outcome>> verdict = new CompletableFuture<>();

    public Firing(Trigger trigger, @Nullable Instant tick) {
        this(new PlannedRun(trigger, tick, Cause.FIRED), RunRequest.UNCONDITIONAL, null, null);
    }

    Firing(PlannedRun planned, RunRequest request, @Nullable JobId member, @Nullable SharedRun shared) {
        this.planned = planned;
        this.request = request;
        this.member = member;
        this.shared = shared;
    }

    public static Firing direct() {
        return new Firing(Trigger.DIRECT, null);
    }

    /** A run by hand. It is a direct call, so it never marks a tick as taken. Given a tick, it shares that tick's steps. */
    public static Firing byOperator(@Nullable Instant tick, RunRequest request) {
        return new Firing(new PlannedRun(Trigger.DIRECT, tick, Cause.OPERATOR), request, null, null);
    }

    /** For a run that the record owes. */
    static Firing of(PlannedRun planned, JobId id) {
        return new Firing(planned, RunRequest.UNCONDITIONAL, id.isJob() ? null : id, null);
    }

    public Optional<JobId> member() {
        return Optional.ofNullable(member);
    }

    public int shard() {
        askedForShard = true;
        return Optional.ofNullable(shard).map(Shard::number).orElse(0);
    }

    public int shards() {
        return Optional.ofNullable(shard).map(Shard::count).orElse(1);
    }

    public void progress(long done, long total) {
        Optional.ofNullable(progress)
                .ifPresent(own ->
                        own.report(Optional.ofNullable(shard).map(Shard::number).orElse(0), done, total));
    }

    /** What tells its run from others, for logs and traces. */
    public Map<String, String> labels(JobId job) {
        Map<String, String> labels = new LinkedHashMap<>();
        labels.put("job", job.job());
        job.key().ifPresent(key -> labels.put("jobKey", key));
        Optional.ofNullable(shard).ifPresent(own -> labels.put("jobShard", Integer.toString(own.number())));
        tick().ifPresent(tick -> labels.put("jobTick", tick.toString()));
        labels.put("jobAttempt", Integer.toString(attempt()));
        return labels;
    }

    public boolean isByOperator() {
        return planned.cause() == Cause.OPERATOR;
    }

    public int attempt() {
        return planned.earlier().attempt();
    }

    /** An id that a run shares with its own retries and reruns, and with the other shards of its tick. */
    public String series() {
        Shard own = shard;
        return own != null
                ? own.series()
                : planned.repeats() == null ? id : planned.earlier().firstId();
    }

    /** Its first skip, or the end of its first run. Completes on a thread that must not be blocked. */
    public CompletableFuture<JobRunEvent> result() {
        return result.copy();
    }

    /** A new firing of the same tick, for a further subscription. It is skipped if the tick has started by then. */
    public Firing another() {
        Firing next =
                new Firing(planned, RunRequest.UNCONDITIONAL, member, shared instanceof AllShardsRun ? shared : null);
        next.shard = shard;
        return next;
    }

    public Optional<Instant> tick() {
        return Optional.ofNullable(planned.tick());
    }

    /** Unlike {@link #result}, that of the latest attempt if an outer aspect has called again. */
    public Optional<RunDetails> lastReport() {
        return Optional.ofNullable(lastReport);
    }

    /** What an earlier attempt of this firing threw. */
    public Optional<Throwable> failure() {
        return Optional.ofNullable(failure);
    }

    /** Why the firing was skipped when it first reached its job; empty if it started. */
    public CompletableFuture<Optional<Outcome>> verdict() {
        return verdict.copy();
    }

    /** Sets the {@link #verdict}. Returns false if it was set before. */
    boolean settle(Optional<Outcome> skip) {
        return verdict.complete(skip);
    }

    public boolean isDirect() {
        return planned.isDirect();
    }

    /**
     * Whether this firing may wait and be started later if it is skipped now. Not if it has already thrown: an outer
     * aspect is then retrying it, gets the failure again and decides what to do. Nor for a key or a shard, which the
     * store's index offers again by itself.
     */
    boolean canWait() {
        return planned.trigger().repeats() && failure == null && member == null;
    }
}
