package dev.singleinstance.internal.endpoint;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.endpoint.JobDescriptions.Description;
import dev.singleinstance.internal.history.HistoryEntry;
import dev.singleinstance.internal.job.rules.Diagnosis.Trouble;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * A page of jobs, the troubled ones first. Only the jobs on the page are read. The others are ranked by what this
 * instance last saw of them, which is at most a ttl old, since it looks after each job that often.
 */
final class Overview {
    private static final int MAX_JOBS = 100;
    private static final int ENTRIES_PER_JOB = 20;

    /** A job's record does not show that its keys fail, so the keyed jobs take turns to be asked. */
    private static final int KEYED_JOBS_PER_REQUEST = 10;

    private final JobEngine jobs;
    private final JobDescriptions descriptions;
    private final HistoryPages history;
    private final AtomicInteger turn = new AtomicInteger();

    Overview(JobEngine jobs, JobDescriptions descriptions, StoreCalls calls, int historySize) {
        this.jobs = jobs;
        this.descriptions = descriptions;
        this.history = new HistoryPages(calls, Math.min(historySize, ENTRIES_PER_JOB));
    }

    /** Blocks. */
    Json page(String search, int offset, int limit) {
        List<Job> all = jobs.registry().all();
        askAboutKeys(all.stream().filter(job -> job.settings().keyed()).toList());
        Map<Job, Trouble> troubles = new HashMap<>();
        all.forEach(job -> descriptions.lastSeenTrouble(job).ifPresent(trouble -> troubles.put(job, trouble)));
        Comparator<Job> worstFirst = Comparator.<Job, Trouble>comparing(
                        troubles::get, Comparator.nullsLast(Comparator.naturalOrder()))
                .thenComparing(Job::name);
        String part = search.toLowerCase(Locale.ROOT);
        List<Job> matching = all.stream()
                .filter(job -> job.name().toLowerCase(Locale.ROOT).contains(part))
                .sorted(worstFirst)
                .toList();

        Map<Job, CompletableFuture<Description>> reads = new HashMap<>();
        Map<Job, CompletableFuture<Optional<List<String>>>> histories = new HashMap<>();
        matching.stream().skip(offset).limit(Math.min(limit, MAX_JOBS)).forEach(job -> {
            reads.put(job, descriptions.describe(job));
            histories.put(job, history.read(job.name()));
        });
        Map<Job, Json> rows = new HashMap<>();
        reads.forEach((job, read) -> {
            Description description = Futures.await(read);
            troubles.compute(job, (same, old) -> description.trouble().orElse(null));
            List<HistoryEntry> entries = history.merge(description, requireNonNull(histories.get(job)));
            rows.put(
                    job,
                    description
                            .json()
                            .and(
                                    "history",
                                    entries.stream()
                                            .map(entry -> entry.json().without("frames"))
                                            .toList()));
        });
        return Json.of("total", all.size())
                .and("troubled", troubles.size())
                .and(
                        "paused",
                        all.stream()
                                .filter(job ->
                                        jobs.registry().statusOf(job.id()).isPaused())
                                .count())
                .and("matching", matching.size())
                .and("offset", offset)
                .and(
                        "jobs",
                        rows.keySet().stream().sorted(worstFirst).map(rows::get).toList());
    }

    private void askAboutKeys(List<Job> keyed) {
        var answers = IntStream.range(0, Math.min(keyed.size(), KEYED_JOBS_PER_REQUEST))
                .mapToObj(i -> keyed.get(Math.floorMod(turn.getAndIncrement(), keyed.size())))
                .map(descriptions::hasFailingKeys)
                .toList();
        Futures.await(Futures.all(answers, all -> all));
    }
}
