package dev.singleinstance.internal.endpoint;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.handle.ManualRuns;
import dev.singleinstance.internal.history.HistoryEntry;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.Diagnosis;
import dev.singleinstance.internal.job.rules.Diagnosis.Trouble;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import dev.singleinstance.internal.store.LockState;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** Jobs as the endpoint shows them: what their records and locks say now. */
final class JobDescriptions {

    /** The runs are empty if the record cannot be read. */
    record Description(
            Json json, List<RecordedRun> runs, int shards, Optional<Trouble> trouble, Optional<RecordedRun> setback) {

        /** Adds what a job, a key and a shard have in common. */
        static Description of(Json json, Diagnosis diagnosis, int shards, Optional<Trouble> trouble) {
            List<RecordedRun> runs = diagnosis.state().record().runs();
            json.and("trouble", trouble.map(Text::word))
                    .and("overdueSince", diagnosis.overdueSince())
                    .and("failedTick", diagnosis.failedTick())
                    .flag("rerunOwed", diagnosis.isOwedRerun())
                    .and("waitingTick", diagnosis.waitingTick())
                    .and("backlogOldest", diagnosis.oldestOfBacklog())
                    .and(
                            "runs",
                            runs.stream()
                                    .map(run -> HistoryEntry.of(run).json())
                                    .toList());
            return new Description(json, runs, shards, trouble, diagnosis.setback());
        }

        static Description withoutRecord(Json json) {
            json.and("trouble", Text.word(Trouble.UNREADABLE));
            return new Description(json, List.of(), 1, Optional.of(Trouble.UNREADABLE), Optional.empty());
        }
    }

    private final Set<Job> withFailingKeys = ConcurrentHashMap.newKeySet();
    private final ManualRuns runs;
    private final JobEngine jobs;
    private final StoreCalls calls;

    /** Keeps this work off the I/O threads, which renewals need. */
    private final Executor describing;

    JobDescriptions(JobEngine jobs, ManualRuns runs, StoreCalls calls, Timekeeper time) {
        this.runs = runs;
        this.jobs = jobs;
        this.calls = calls;

        this.describing = new TaskQueue(time::offload, Integer.MAX_VALUE, "descriptions of jobs");
    }

    Description of(Job job) {
        return Futures.await(describe(job));
    }

    List<Json> ofAll() {
        return Futures.await(Futures.all(
                jobs.registry().all().stream().map(this::describe).toList(),
                all -> all.stream().map(Description::json).toList()));
    }

    /** Asks no store. */
    Optional<Trouble> lastSeenTrouble(Job job) {
        return jobs.registry().statusOf(job.id()).trouble(withFailingKeys.contains(job));
    }

    CompletableFuture<Description> describe(Job job) {
        CompletableFuture<Diagnosis> record = jobs.inspect(job.id());
        CompletableFuture<LockState> lock = calls.inspect(job.name());
        CompletableFuture<Optional<KeyFigures>> keys = job.settings().keyed()
                ? KeyFigures.read(jobs, calls, job.id()).thenApply(Optional::of)
                : completedFuture(Optional.empty());
        return CompletableFuture.allOf(record, lock, keys)
                .thenApplyAsync(all -> describe(job, record.join(), lock.join(), keys.join()), describing)
                .exceptionallyCompose(failure -> Futures.cause(failure) instanceof LockStoreException
                        ? failedFuture(failure)
                        // One damaged record must not hide the other jobs.
                        : completedFuture(Description.withoutRecord(Json.of("name", job.name())
                                .and(
                                        "error",
                                        String.valueOf(Futures.cause(failure).getMessage())))));
    }

    CompletableFuture<Boolean> hasFailingKeys(Job job) {
        return jobs.keys().page(job.id(), true, "", 1).thenApply(keys -> sawFailingKeys(job, keys));
    }

    private boolean sawFailingKeys(Job job, List<String> keys) {
        if (keys.isEmpty()) {
            withFailingKeys.remove(job);
        } else {
            withFailingKeys.add(job);
        }
        return !keys.isEmpty();
    }

    private Description describe(Job job, Diagnosis diagnosis, LockState lock, Optional<KeyFigures> keys) {
        boolean hasFailingKeys =
                sawFailingKeys(job, keys.map(KeyFigures::failing).orElse(List.of()));
        JobRecord record = diagnosis.state().record();
        Optional<ShardedTick> open = Optional.ofNullable(record.shards());
        int shards = open.map(ShardedTick::count).orElse(job.settings().shards());

        Json json = Json.of(job.name(), lock, shards > 1)
                .and("schedule", job.triggers().description().or(() -> Optional.ofNullable(record.schedule())))
                .and("paused", record.paused())
                .and("canRun", runs.canStart(job.id()))
                .and(
                        "maxConcurrent",
                        Optional.of(job.settings().maxConcurrent()).filter(limit -> limit > 0))
                .and("nextTick", diagnosis.nextTick())
                .and("nextRetry", diagnosis.nextRetry())
                .flag("retryOvertaken", diagnosis.isRetryOvertaken(diagnosis.state()))
                .and("backlogSize", record.backlogSize())
                .and("lastSuccess", Optional.ofNullable(record.lastSuccess()))
                .and("shardCount", Optional.of(shards).filter(count -> count > 1))
                .and("openTick", open.map(tick -> HistoryEntry.of(tick.run()).json()))
                .flag("shardsAtWork", open.filter(ShardedTick::pending).isPresent());
        keys.ifPresent(figures -> figures.addTo(json));
        return Description.of(
                json,
                diagnosis,
                shards,
                jobs.registry().statusOf(job.id()).worstOf(diagnosis.trouble(), hasFailingKeys));
    }
}
