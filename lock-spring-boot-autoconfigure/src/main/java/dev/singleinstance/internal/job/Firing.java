package dev.singleinstance.internal.job;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One instance's attempt at a tick, or a direct call. It is either skipped or becomes a run. The same firing can reach
 * the aspect more than once: when an outer aspect such as Spring Retry calls again after a failure, and when the
 * {@link Reconciler} sends it back after it has waited for the lock or the store.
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

    /** The record that a worker has just read, which saves its firing a read. */
    record Known(JobRecord record, long readAt) {}

    /** Marks this firing's run in the record, so that it can tell its own write from a peer's. */
    final String id;

    final Work work;
    volatile RunRequest request = RunRequest.UNCONDITIONAL;
    volatile @Nullable Job part;
    volatile boolean isResumed;
    volatile @Nullable Known known;
    volatile @Nullable Shard shard;

    /** The run whose lock this firing uses, as one of its shards. */
    volatile @Nullable Run within;

    /** Set for one of a task's calls, which shares the run of the others. */
    volatile @Nullable TaskRun task;

    volatile @Nullable Wait wait;
    volatile @Nullable Throwable failure;
    final CompletableFuture<JobRunEvent> result = new CompletableFuture<>();
    private final CompletableFuture<Optional<Outcome>> verdict = new CompletableFuture<>();

    public Firing(Trigger trigger, @Nullable Instant tick) {
        this(new Work(trigger, tick, Work.Cause.FIRED, null));
    }

    Firing(Work work) {
        this(work, Long.toHexString(UUID.randomUUID().getLeastSignificantBits()));
    }

    private Firing(Work work, String id) {
        this.work = work;
        this.id = id;
    }

    public static Firing direct() {
        return new Firing(Trigger.DIRECT, null);
    }

    /**
     * A run by hand. It is a direct call, so it never marks a tick as taken. Given a tick, it shares that tick's steps.
     */
    public static Firing byOperator(@Nullable Instant tick) {
        return new Firing(new Work(Trigger.DIRECT, tick, Work.Cause.OPERATOR, null));
    }

    public static Firing byOperator(@Nullable Instant tick, RunRequest request) {
        Firing firing = byOperator(tick);
        firing.request = request;
        return firing;
    }

    static Firing ofPart(Job part, Work work, JobRecord record, long readAt) {
        Firing firing = new Firing(work);
        firing.part = part;
        firing.known = new Known(record, readAt);
        return firing;
    }

    /**
     * A copy with which a key or a shard tries again after the store failed. It keeps the id, so that it recognises its
     * own run in the record if the write succeeded and only the reply was lost.
     */
    Firing resumed() {
        Firing next = new Firing(work, id);
        next.part = part;
        next.isResumed = true;
        return next;
    }

    static Firing within(Run run, int shard, int count) {
        Firing firing = new Firing(run.firing().work);
        firing.within = run;
        firing.shard = new Shard(shard, count, run.firing().series());
        return firing;
    }

    /** The key or shard that a worker has made this firing for. */
    public Optional<Job> part() {
        return Optional.ofNullable(part);
    }

    public int shard() {
        return Optional.ofNullable(shard).map(Shard::number).orElse(0);
    }

    public int shards() {
        return Optional.ofNullable(shard).map(Shard::count).orElse(1);
    }

    public boolean isByOperator() {
        return work.cause() == Work.Cause.OPERATOR;
    }

    public int attempt() {
        return RecordedRun.Earlier.of(work).attempt();
    }

    /** An id that a run shares with its own retries and reruns, and with the other shards of its tick. */
    public String series() {
        Shard own = shard;
        return own != null
                ? own.series()
                : work.repeats() == null ? id : RecordedRun.Earlier.of(work).firstId();
    }

    /** Its first skip, or the end of its first run. Completes on an I/O thread. */
    public CompletableFuture<JobRunEvent> result() {
        return result.copy();
    }

    /** A new firing of the same tick, for a further subscription. It is skipped if the tick has started by then. */
    public Firing another() {
        Firing next = new Firing(work);
        next.part = part;
        next.within = within;
        next.shard = shard;
        return next;
    }

    public Optional<Instant> tick() {
        return Optional.ofNullable(work.tick());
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
        return work.trigger().equals(Trigger.DIRECT);
    }

    /**
     * Whether this firing may wait and be started later if it is skipped now. Not if it has already thrown: an outer
     * aspect is then retrying it, gets the failure again and decides what to do. Nor for a key or a shard, which the
     * store's index offers again by itself.
     */
    boolean canStartLater() {
        return work.trigger().repeats() && failure == null && part == null;
    }
}
