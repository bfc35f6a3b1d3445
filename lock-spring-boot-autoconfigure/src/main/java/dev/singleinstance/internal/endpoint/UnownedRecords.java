package dev.singleinstance.internal.endpoint;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.history.HistoryEntry;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.run.Doorbell;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockNames;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds the records of jobs that this instance has no code for, such as the one that a rename leaves behind. */
final class UnownedRecords {
    private static final int MAX_NAMES = 10_000;
    private static final int MAX_SHOWN = 100;
    /** A scan looks through the application's keys too, so a page that polls must not start one each time. */
    private static final Duration BETWEEN_SCANS = Duration.ofSeconds(10);
    /** How long a request waits for the scan, and then again for the records. */
    private static final long PATIENCE_MILLIS = 250;

    /** An instance that has the job would have taken a due key by then. */
    private static final Duration TIME_TO_TAKE = Duration.ofSeconds(2);

    private final JobEngine jobs;
    private final StoreCalls calls;
    private final Timekeeper time;
    private volatile LockNames found = new LockNames(Set.of(), false);
    private @Nullable CompletableFuture<LockNames> scan;
    private long scannedAt;

    UnownedRecords(JobEngine jobs, StoreCalls calls, Timekeeper time) {
        this.jobs = jobs;
        this.calls = calls;
        this.time = time;
    }

    /** Never fails. If the scan is slow, it shows what the one before found. */
    Json addTo(Json listing) {
        LockNames all = names();
        List<String> names = unownedIn(all);
        List<CompletableFuture<Optional<Json>>> records =
                names.stream().limit(MAX_SHOWN).map(this::describe).toList();
        return listing.and(
                        "unowned",
                        records.stream()
                                .flatMap(record -> record.join().stream())
                                .toList())
                .and("unownedTruncated", !all.complete() || names.size() > MAX_SHOWN);
    }

    /** The jobs whose keys are due, and that no instance seems to run. Never fails. */
    List<String> stranded() {
        List<String> names = unownedIn(names()).stream().limit(MAX_SHOWN).toList();
        List<CompletableFuture<Boolean>> answers = names.stream()
                .map(name -> hasStrandedKeys(name).completeOnTimeout(false, PATIENCE_MILLIS, MILLISECONDS))
                .toList();
        return names.stream()
                .filter(name -> answers.get(names.indexOf(name)).join())
                .toList();
    }

    private LockNames names() {
        return scan().copy()
                .completeOnTimeout(found, PATIENCE_MILLIS, MILLISECONDS)
                .join();
    }

    private List<String> unownedIn(LockNames all) {
        return all.names().stream()
                .filter(name -> jobs.registry().find(name).isEmpty() && !name.equals(Doorbell.NAME))
                .sorted()
                .toList();
    }

    private CompletableFuture<Boolean> hasStrandedKeys(String name) {
        return jobs.keys()
                .isKeyed(name)
                .thenCompose(keyed -> keyed ? jobs.keys().firstDue(name) : completedFuture(Optional.empty()))
                .handle((due, failure) -> failure == null
                        && due.filter(time.now().minus(TIME_TO_TAKE)::isAfter).isPresent());
    }

    private synchronized CompletableFuture<LockNames> scan() {
        if (scan == null || (scan.isDone() && time.nanoTime() - scannedAt >= BETWEEN_SCANS.toNanos())) {
            scannedAt = time.nanoTime();
            scan = calls.recordNames(MAX_NAMES)
                    .exceptionally(failure -> new LockNames(found.names(), false))
                    .whenComplete((names, never) -> found = names);
        }
        return scan;
    }

    /** Empty if the record has been deleted since the scan. */
    private CompletableFuture<Optional<Json>> describe(String name) {
        return calls.readRecord(name)
                .thenCombine(
                        jobs.inspect(JobId.of(name)),
                        (stored, read) ->
                                stored.map(text -> describe(name, read.state().record())))
                .thenCombine(
                        hasStrandedKeys(name),
                        (json, stranded) -> json.map(known -> stranded ? known.and("trouble", "overdue") : known))
                .exceptionally(failure ->
                        unread(name, String.valueOf(Futures.cause(failure).getMessage())))
                .completeOnTimeout(unread(name, "The record was not read in time"), PATIENCE_MILLIS, MILLISECONDS);
    }

    private Json describe(String name, JobRecord record) {
        return Json.of("name", name)
                .and("application", Optional.of(record.application()).filter(owner -> !owner.isEmpty()))
                .and("schedule", Optional.ofNullable(record.schedule()))
                .and("paused", record.paused())
                .and("lastSuccess", Optional.ofNullable(record.lastSuccess()))
                .and("lastRun", record.newest().map(run -> HistoryEntry.of(run).json()))
                .and("delete", calls.commandToDelete(name));
    }

    private Optional<Json> unread(String name, String error) {
        return Optional.of(Json.of("name", name).and("error", error).and("delete", calls.commandToDelete(name)));
    }
}
