package dev.singleinstance.internal.endpoint;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.history.HistoryEntry;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.rules.Diagnosis;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.rules.KeyRules;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import dev.singleinstance.internal.store.JobId;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** The keys and shards of a job, as the endpoint shows them. It reads only those that it shows, and waits for the store. */
record MemberDescriptions(JobEngine jobs, StoreCalls calls) {

    private static final int MAX_KEYS = 200;

    /** Adds a page of the job's scheduled keys, or of its failing ones, that begin with the prefix. */
    Json addKeys(Json json, JobId job, boolean failing, String prefix, String from, int limit) {
        int size = Math.min(limit, MAX_KEYS);
        List<String> keys =
                Futures.await(jobs.keys().page(job, failing, from.startsWith(prefix) ? from : prefix, size + 1))
                        .stream()
                        .takeWhile(key -> key.startsWith(prefix))
                        .toList();
        json.and("keys", summaries(keys.stream().limit(size).map(job::forKey).toList()));
        return keys.size() > size ? json.and("keysNext", keys.get(size)) : json;
    }

    Json addShards(Json json, JobId job, int count) {
        return json.and(
                "shards",
                summaries(IntStream.range(0, count).mapToObj(job::forShard).toList()));
    }

    /** One key or shard with its holder and its runs. */
    JobDescriptions.Description of(JobId member) {
        Diagnosis diagnosis = Futures.await(jobs.inspect(member));
        Json json = Json.of("name", member.job());
        if (member.key().isPresent()) {
            json = Json.of(member.name(), Futures.await(calls.inspect(member.name())))
                    .and("canRun", true);
        }
        return JobDescriptions.Description.of(
                addState(identified(json, member), diagnosis.state()), diagnosis, 1, diagnosis.trouble());
    }

    private List<Json> summaries(List<JobId> members) {
        List<CompletableFuture<Diagnosis>> reads =
                members.stream().map(jobs::inspect).toList();
        return IntStream.range(0, members.size())
                .mapToObj(i -> summary(members.get(i), reads.get(i)))
                .toList();
    }

    private Json summary(JobId member, CompletableFuture<Diagnosis> read) {
        Json json = identified(new Json(), member);
        try {
            JobState state = Futures.await(read).state();
            return addState(json, state)
                    .and(
                            "lastRun",
                            state.record()
                                    .newest()
                                    .map(run -> HistoryEntry.of(run).json()));
        } catch (IllegalStateException damaged) {
            // One damaged record must not hide the others.
            return json.and("error", String.valueOf(damaged.getMessage()));
        }
    }

    private static Json identified(Json json, JobId member) {
        return member.key().isPresent() ? json.and("key", member.key()) : json.and("shard", member.shard());
    }

    private static Json addState(Json json, JobState state) {
        JobRecord record = state.record();
        if (state.id().isKey()) {
            KeyRules key = new KeyRules(state, record);
            json.and("schedule", key.schedule())
                    .and("paused", state.isPaused())
                    .and("nextTick", key.nextRun())
                    .and("backlogSize", record.backlogSize());
        } else {
            json.and("waiting", record.shards() != null && record.shards().pending());
        }
        return json.and("failing", record.failing())
                .and("nextRetry", record.nextRetry())
                .and("lastSuccess", Optional.ofNullable(record.lastSuccess()));
    }
}
