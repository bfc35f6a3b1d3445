package dev.singleinstance.internal.endpoint;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.endpoint.JobDescriptions.Description;
import dev.singleinstance.internal.history.HistoryEntry;
import dev.singleinstance.internal.history.HistoryWriter;
import dev.singleinstance.internal.job.rules.Diagnosis.Trouble;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A job's history as the endpoint shows it. The stored entries are joined with the record's runs, since only the record has
 * a run that is in progress, or whose entry was never written.
 */
record HistoryPages(StoreCalls calls, int size) {

    /** Adds the page that follows the entry {@code before}, or the first. Blocks, and shows a failure in the JSON. */
    Json addTo(Description description, String job, int limit, @Nullable String before) {
        List<HistoryEntry> rest = merge(description, read(job)).stream()
                .dropWhile(entry -> before != null && !entry.id().equals(before))
                .skip(before == null ? 0 : 1)
                .toList();
        Json json = description
                .json()
                .and(
                        "history",
                        rest.stream().limit(limit).map(HistoryEntry::json).toList());
        return rest.size() > limit ? json.and("historyNext", rest.get(limit - 1).id()) : json;
    }

    CompletableFuture<Optional<List<String>>> read(String job) {
        return size == 0 ? completedFuture(Optional.empty()) : calls.readHistory(job, size);
    }

    /** All entries, newest first. Blocks, and corrects the description where the history knows better. */
    List<HistoryEntry> merge(Description description, CompletableFuture<Optional<List<String>>> read) {
        Optional<List<String>> stored = await(read, description.json());
        // The record's runs go first. Their order then settles that of runs which started in the same millisecond.
        Map<String, HistoryEntry> byId = new LinkedHashMap<>();
        description.runs().stream().map(HistoryEntry::of).forEach(run -> byId.put(run.id(), run));
        // A run's own instance knows more than the peer that found it abandoned.
        stored.orElse(List.of()).stream()
                .flatMap(text -> HistoryEntry.parse(text).stream())
                .forEach(entry -> byId.merge(
                        entry.id(), entry, (known, next) -> known.hasEnd() && !next.hasEnd() ? known : next));
        if (description.trouble().equals(Optional.of(Trouble.ABANDONED))
                && description
                        .setback()
                        .map(run -> byId.get(HistoryEntry.of(run).id()))
                        .filter(HistoryEntry::hasEnd)
                        .isPresent()) {
            // Its holder has reported since, so it was cut off and did not die.
            description.json().and("trouble", Text.word(Trouble.LOST));
        }
        return byId.values().stream()
                .sorted(Comparator.comparingLong(HistoryEntry::epochMillis).reversed())
                .limit(stored.isPresent() ? size : description.runs().size())
                .toList();
    }

    private Optional<List<String>> await(CompletableFuture<Optional<List<String>>> read, Json json) {
        try {
            Optional<List<String>> stored = Futures.await(read);
            if (stored.isEmpty() && size > 0) {
                json.and("historyError", "The lock store denies reading the history. " + HistoryWriter.RIGHTS);
            }
            return stored;
        } catch (LockStoreException e) {
            json.and("historyError", "The history cannot be read: " + e.getMessage());
            return Optional.empty();
        }
    }
}
