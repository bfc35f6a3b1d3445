package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.store.JobId;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * One request to stop runs. It marks them in their records, where each run's {@link RunWatch} finds that. After a
 * failure it can be repeated, and then finishes what it began.
 *
 * @param who is shown in the history
 * @param wanted which of the runs in progress
 */
record Stopper(RecordAccess records, ActiveRuns active, String who, Predicate<RecordedRun> wanted) {

    /** Whether such a run was in progress. */
    CompletableFuture<Boolean> stop(JobId id) {
        return records.read(id)
                .thenCompose(read -> any(List.of(
                        stopRun(read),
                        id.isJob() ? stopKeys(read) : completedFuture(false),
                        id.isJob() ? stopShards(read) : completedFuture(false))));
    }

    /** Only the run that was read, and none that follows it while the write is tried again. */
    private CompletableFuture<Boolean> stopRun(Snapshot read) {
        RecordedRun run = read.record().running().filter(wanted).orElse(null);
        return run == null
                ? completedFuture(false)
                : records.update(read, state -> marked(state.record(), run::isSameAs))
                        .thenApply(this::tell);
    }

    private CompletableFuture<Boolean> stopKeys(Snapshot job) {
        return !records.registry.jobOf(job.id()).settings().keyed()
                ? completedFuture(false)
                : records.calls
                        .runningKeys(job.id().job())
                        .thenCompose(keys ->
                                readAll(keys.stream().map(job.id()::forKey).toList()))
                        .thenCompose(
                                keys -> any(keys.stream().map(this::stopRun).toList()));
    }

    /** Closes the tick first, so that no further shard starts. */
    private CompletableFuture<Boolean> stopShards(Snapshot job) {
        ShardedTick open = job.record().shards();
        int count = open != null
                ? open.count()
                : records.registry.jobOf(job.id()).settings().shards();
        if (count == 1 || (open != null && !wanted.test(open.run()))) {
            return completedFuture(false);
        }
        return readAll(IntStream.range(0, count).mapToObj(job.id()::forShard).toList())
                .thenCompose(shards -> {
                    if (open == null) {
                        // Those of a tick that is stopped already, unless a new one has been opened since the first
                        // read.
                        return records.read(job.id())
                                .thenCompose(fresh -> fresh.record().shards() != null
                                        ? stopShards(fresh)
                                        : any(shards.stream().map(this::stopRun).toList()));
                    }
                    if (!open.pending()
                            && shards.stream()
                                    .allMatch(shard -> shard.record().running().isEmpty())) {
                        return completedFuture(false);
                    }
                    return records.update(
                                    job,
                                    state -> open.isSameAs(state.record().shards())
                                            ? open.stoppedIn(state.record(), who, state.now())
                                            : state.record())
                            .thenCompose(closed ->
                                    readAll(shards.stream().map(Snapshot::id).toList()))
                            .thenCompose(fresh -> Futures.all(
                                    fresh.stream()
                                            .map(shard -> stopShard(shard, open))
                                            .toList(),
                                    all -> true));
                });
    }

    /** One that is not running is written too. It may have seen the tick open, and its start must then fail. */
    private CompletableFuture<Boolean> stopShard(Snapshot shard, ShardedTick tick) {
        return records.update(
                        shard,
                        state -> !tick.isSameAs(state.record().shards())
                                ? state.record()
                                : marked(state.record(), run -> true).with(next -> next.revision++))
                .thenApply(this::tell);
    }

    private JobRecord marked(JobRecord record, Predicate<RecordedRun> which) {
        return record.running()
                .filter(which)
                .map(run -> record.changed(run, stored -> stored.stoppedBy(who)))
                .orElse(record);
    }

    /** A run on this instance need not wait for its next look. */
    private boolean tell(Snapshot written) {
        active.find(written.id()).ifPresent(run -> run.watch.see(written));
        return true;
    }

    /** One whose record is damaged cannot be running, and must not keep the others from being stopped. */
    private CompletableFuture<List<Snapshot>> readAll(List<JobId> members) {
        return Futures.allReadable(members.stream().map(records::read).toList());
    }

    private static CompletableFuture<Boolean> any(List<CompletableFuture<Boolean>> answers) {
        return Futures.all(answers, all -> all.contains(true));
    }
}
