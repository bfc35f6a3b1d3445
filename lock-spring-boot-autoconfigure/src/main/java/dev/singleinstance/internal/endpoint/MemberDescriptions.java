package dev.singleinstance.internal.endpoint;

import static java.util.Objects.requireNonNull;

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
        json.and("keys", summaries(keys.stream().limit(size).map(job::forKey).toList(), Optional.empty()));
        return keys.size() > size ? json.and("keysNext", keys.get(size)) : json;
    }

    Json addShards(Json json, JobId job, int count) {
        JobState owner = Futures.await(jobs.inspect(job)).state();
        return json.and(
                "shards",
                summaries(IntStream.range(0, count).mapToObj(job::forShard).toList(), Optional.of(owner)));
    }

    /** One key or shard with its holder and its runs. */
    JobDescriptions.Description of(JobId member) {
        Diagnosis diagnosis = Futures.await(jobs.inspect(member));
        Json json = Json.of("name", member.job());
        if (member.key().isPresent()) {
            json = Json.of(member.name(), Futures.await(calls.inspect(member.name())))
                    .and("canRun", true);
        }
        Optional<JobState> owner = Optional.of(member)
                .filter(JobId::isShard)
                .map(shard -> Futures.await(jobs.inspect(shard.parent())).state());
        return JobDescriptions.Description.of(
                addState(identified(json, member), diagnosis, owner), diagnosis, 1, diagnosis.trouble());
    }

    private List<Json> summaries(List<JobId> members, Optional<JobState> owner) {
        List<CompletableFuture<Diagnosis>> reads =
                members.stream().map(jobs::inspect).toList();
        return IntStream.range(0, members.size())
                .mapToObj(i -> summary(members.get(i), reads.get(i), owner))
                .toList();
    }

    private Json summary(JobId member, CompletableFuture<Diagnosis> read, Optional<JobState> owner) {
        Json json = identified(new Json(), member);
        try {
            Diagnosis diagnosis = Futures.await(read);
            return addState(json, diagnosis, owner)
                    .and(
                            "lastRun",
                            diagnosis
                                    .state()
                                    .record()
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

    /** @param owner for a shard, its job */
    private static Json addState(Json json, Diagnosis diagnosis, Optional<JobState> owner) {
        JobState state = diagnosis.state();
        JobRecord record = state.record();
        if (state.id().isKey()) {
            KeyRules key = new KeyRules(state, record);
            json.and("schedule", key.schedule())
                    .and("pausedItself", record.paused())
                    .and("nextTick", key.nextRun())
                    .and("backlogSize", record.backlogSize());
        } else {
            boolean inOpenTick = !state.triggers().all().isEmpty();
            boolean waiting = inOpenTick && requireNonNull(record.shards()).pending();
            json.and("waiting", waiting).flag("inOpenTick", inOpenTick && !waiting);
        }
        return json.and("paused", state.isPaused())
                .and("failing", record.failing())
                .and("nextRetry", diagnosis.nextRetry())
                .flag("retryOvertaken", diagnosis.isRetryOvertaken(owner.orElse(state)))
                .and("lastSuccess", Optional.ofNullable(record.lastSuccess()));
    }
}
