package dev.singleinstance.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.store.Part;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows a sharded tick from its claim to its end. Any instance may do that, at any time: the one that claims the tick, each
 * one that ends a shard, and the {@link Reconciler} in case those die.
 */
record Shards(JobRecords records, JobRunner.FollowUp followUp) {

    /** Gives the tick to the shards that lack it, and tells the job's record how far they have got. */
    CompletableFuture<?> review(Job job) {
        return records.read(job).thenCompose(first -> {
            ShardedTick tick = first.shards;
            if (tick == null) {
                return completedFuture(true);
            }
            List<Job> shards =
                    IntStream.range(0, tick.count()).mapToObj(job::forShard).toList();
            // The job's record is read again after the shards'. If it still has the tick, no shard had a newer one.
            return Futures.all(
                            shards.stream()
                                    .map(shard -> records.calls().readRecord(shard.name()))
                                    .toList(),
                            texts -> texts)
                    .thenCompose(texts -> records.read(job)
                            .thenComposeAsync(
                                    whole -> !tick.isSameAs(whole.shards)
                                            ? completedFuture(true)
                                            : Futures.all(
                                                            IntStream.range(0, tick.count())
                                                                    .mapToObj(i -> given(
                                                                            tick,
                                                                            shards.get(i),
                                                                            records.decode(
                                                                                    shards.get(i),
                                                                                    texts.get(i),
                                                                                    whole)))
                                                                    .toList(),
                                                            all -> all)
                                                    .thenCompose(all -> sumUp(job, whole, all)),
                                    records.time()::offload));
        });
    }

    /** Reviews the tick only if no shard is still waiting to start, since a review reads the record of every shard. */
    CompletableFuture<?> reviewUnlessMoreAreDue(Job job) {
        Instant now = records.time().now();
        return records.calls()
                .takeDue(job.name(), Part.Kind.SHARD, now, 0, now)
                .thenCompose(due -> due.next().equals(Optional.of(Instant.EPOCH))
                        ? completedFuture(true)
                        : review(job).thenApply(done -> true));
    }

    /**
     * Runs every shard on this instance, inside one direct run that holds the job's whole lock. So the shards' own records,
     * and what they owe, stay as they are.
     */
    CompletableFuture<?> runAll(Run run, int count) {
        AtomicInteger next = new AtomicInteger();
        AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
        CompletableFuture<?>[] lanes = IntStream.range(
                        0, Math.min(count, records.fleet().workers()))
                .mapToObj(lane -> runNext(run, count, next, failure))
                .toArray(CompletableFuture<?>[]::new);
        return CompletableFuture.allOf(lanes).thenCompose(done -> run.finishAsync(failure.get()));
    }

    private CompletableFuture<Boolean> runNext(
            Run run, int count, AtomicInteger next, AtomicReference<@Nullable Throwable> firstFailure) {
        return completedFuture(true)
                .thenComposeAsync(
                        go -> {
                            int shard = next.getAndIncrement();
                            if (shard >= count || !run.lease().isHeld()) {
                                return completedFuture(true);
                            }
                            return Futures.afterEither(
                                    run.job().call(Firing.within(run, shard, count)), (event, failure) -> {
                                        firstFailure.compareAndSet(
                                                null,
                                                failure != null
                                                        ? failure
                                                        : event.failure().orElse(null));
                                        return runNext(run, count, next, firstFailure);
                                    });
                        },
                        records.time()::offload);
    }

    private CompletableFuture<JobRules> given(ShardedTick tick, Job shard, JobRecord record) {
        return records.update(
                        shard,
                        record,
                        fresh -> has(fresh, tick) || !tick.isSameAs(requireNonNull(fresh.whole).shards)
                                ? fresh
                                : fresh.copy(next -> next.shards = tick.withPending(true)))
                .thenApply(stored -> records.rules(shard, stored));
    }

    /**
     * Whether the shard has been given this tick. A claim that replicas did not confirm is undone, and the same firing
     * may claim again with a later start. A shard that is still pending from the first claim has left the index by
     * then, so it must be given the tick anew.
     */
    private static boolean has(JobRecord shard, ShardedTick tick) {
        ShardedTick own = shard.shards;
        return own != null && tick.isSameAs(own) && (!own.pending() || own.run().isSameAs(tick.run()));
    }

    private CompletableFuture<Boolean> sumUp(Job job, JobRecord whole, List<JobRules> shards) {
        ShardedTick tick = requireNonNull(whole.shards);
        boolean atWork = shards.stream()
                .map(JobRules::record)
                .anyMatch(shard -> !tick.isSameAs(shard.shards)
                        || requireNonNull(shard.shards).pending()
                        || shard.running().isPresent());
        boolean repeats =
                shards.stream().anyMatch(shard -> shard.owed().repeat().isPresent());
        boolean succeeded = shards.stream()
                .allMatch(shard -> shard.record()
                        .newest()
                        .filter(run -> run.endedAs(Outcome.SUCCEEDED))
                        .isPresent());
        if (atWork || (repeats && job.settings.keepsBacklog())) {
            return helpIfNobodyDoes(job, whole, shards);
        }
        Instant now = records.time().now();
        return records.update(job, whole, record -> {
                    ShardedTick open = record.shards;
                    if (open == null || !tick.isSameAs(open)) {
                        return record;
                    }

                    return repeats ? open.attemptedIn(record, now) : open.endedIn(record, succeeded, now);
                })
                .thenCompose(record -> {
                    if (tick.pending() && records.rules(job, record).owed().mayBeMore()) {
                        followUp.lookIn(Duration.ZERO, job);
                    }
                    return helpIfNobodyDoes(job, record, shards);
                });
    }

    /**
     * Lets an instance that is configured without shards finish a sharded tick, as after a roll-back. That is a last
     * resort, because its code may ignore {@code shard()} and do all the work for each shard. So it waits until shards
     * have been due for about two ttls with none running and no record changing. An instance that does have shards, but
     * no free worker, rewrites the job's record to restart that wait.
     */
    private CompletableFuture<Boolean> helpIfNobodyDoes(Job job, JobRecord whole, List<JobRules> shards) {
        ShardedTick tick = whole.shards;
        if (tick == null
                || whole.paused
                || job.helpsWith != null
                || job.triggers.all().isEmpty()
                || shards.stream()
                        .allMatch(shard ->
                                Instants.isAfter(PartRules.of(shard).due().orElse(Instant.MAX), shard.now()))) {
            job.neglect = null;
            return completedFuture(true);
        }
        long revisions = whole.revision
                + shards.stream().mapToLong(shard -> shard.record().revision).sum();
        long ttl = shards.get(0).ttl().toNanos();
        return records.calls().isBusy(job.name()).thenCompose(busy -> {
            long now = records.time().nanoTime();
            Job.Neglect before = job.neglect;
            if (busy || before == null || before.revisions() != revisions) {
                job.neglect = busy ? null : new Job.Neglect(revisions, now);
            } else if (job.takesParts() && now - before.sinceNanos() >= ttl / 4) {
                job.neglect = new Job.Neglect(revisions + 1, now);
                return records.write(job, whole, false).thenApply(Optional::isPresent);
            } else if (now - before.sinceNanos() >= ttl * 7 / 4) {
                job.helpsWith = tick;
                followUp.lookIn(Duration.ZERO, job);
            }
            return completedFuture(true);
        });
    }
}
