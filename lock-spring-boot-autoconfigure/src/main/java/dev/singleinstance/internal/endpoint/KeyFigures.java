package dev.singleinstance.internal.endpoint;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.history.HistoryEntry;
import dev.singleinstance.internal.job.rules.Diagnosis;
import dev.singleinstance.internal.job.rules.IndexRules;
import dev.singleinstance.internal.job.rules.KeyRules;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import dev.singleinstance.internal.store.JobId;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * What the keys of a job are doing, from a few of their records.
 *
 * @param failing up to {@link #MOST_COUNTED} of them
 * @param next the first tick or retry that is to come
 * @param nextIsABound whether only that much is known: no key runs before it
 */
record KeyFigures(
        int running,
        List<String> failing,
        Optional<HistoryEntry> failure,
        Optional<Instant> next,
        boolean nextIsABound) {

    private static final int MOST_COUNTED = 1000;
    private static final int MOST_READ = 10;

    static CompletableFuture<KeyFigures> read(JobEngine jobs, StoreCalls calls, JobId job) {
        var running = calls.runningKeys(job.job());
        var failing = jobs.keys().page(job, true, "", MOST_COUNTED + 1);
        var due = calls.firstDueKeys(job.job(), MOST_READ);
        var ofRunning = running.thenCompose(keys -> statesOf(jobs, job, keys));
        var ofDue = due.thenCompose(keys -> statesOf(jobs, job, keys));
        var failure = failing.thenCompose(keys -> keys.isEmpty()
                ? completedFuture(Optional.<HistoryEntry>empty())
                : lastFailure(calls, job.forKey(keys.get(0))));
        return CompletableFuture.allOf(ofRunning, ofDue, failure).thenApply(all -> {
            Optional<Instant> next = Stream.concat(ofRunning.join().stream(), ofDue.join().stream())
                    .filter(key -> !key.state().isPaused())
                    .flatMap(key -> Stream.concat(
                            new KeyRules(key.state(), key.state().record()).nextRun().stream(),
                            key.nextRetry().stream()))
                    .min(Comparator.naturalOrder());
            // The index also has finished one-offs, at the time when they are to be forgotten.
            Optional<Instant> bound = ofDue.join().stream()
                    .filter(key ->
                            due.join().size() == MOST_READ && !key.state().isPaused())
                    .flatMap(key -> IndexRules.of(key.state()).due().stream())
                    .max(Comparator.naturalOrder())
                    .filter(last -> last.isAfter(ofDue.join().get(0).state().now())
                            && next.map(last::isBefore).orElse(true));
            int over = (int) ofRunning.join().stream()
                    .filter(key -> key.state().record().running().isEmpty())
                    .count();
            return new KeyFigures(
                    running.join().size() - over,
                    failing.join(),
                    failure.join(),
                    bound.or(() -> next),
                    bound.isPresent());
        });
    }

    Json addTo(Json job) {
        return job.and("hasFailingKeys", !failing.isEmpty())
                .and("runningKeys", running)
                .and("failingKeys", Math.min(failing.size(), MOST_COUNTED))
                .flag("failingKeysTruncated", failing.size() > MOST_COUNTED)
                .and(
                        "failingKey",
                        failing.stream()
                                .findFirst()
                                .map(key -> Json.of("key", key)
                                        .and(
                                                "lastRun",
                                                failure.map(run -> run.json().without("frames")))))
                .and(nextIsABound ? "nextTickNotBefore" : "nextTick", next);
    }

    /** Leaves out a damaged record, which shows among the failing keys. */
    private static CompletableFuture<List<Diagnosis>> statesOf(JobEngine jobs, JobId job, List<String> keys) {
        return Futures.allReadable(keys.stream()
                .limit(MOST_READ)
                .map(job::forKey)
                .map(jobs::inspect)
                .toList());
    }

    private static CompletableFuture<Optional<HistoryEntry>> lastFailure(StoreCalls calls, JobId key) {
        return calls.readHistory(key.name(), MOST_READ)
                .exceptionally(unread -> Optional.empty())
                .thenApply(entries -> entries.orElse(List.of()).stream()
                        .flatMap(text -> HistoryEntry.parse(text).stream())
                        .filter(HistoryEntry::wentWrong)
                        .findFirst());
    }
}
