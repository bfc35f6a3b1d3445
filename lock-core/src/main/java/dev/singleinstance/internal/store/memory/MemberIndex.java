package dev.singleinstance.internal.store.memory;

import dev.singleinstance.internal.store.MemberStore;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/** The indexes over the keys, or the shards, of one job. */
final class MemberIndex {

    private static final Comparator<String> BY_BYTES =
            Comparator.comparing(id -> id.getBytes(StandardCharsets.UTF_8), Arrays::compareUnsigned);

    private record Entry(Instant due, String id) {}

    private final Map<String, Entry> entries = new HashMap<>();
    private final NavigableSet<Entry> byDue =
            new TreeSet<>(Comparator.comparing(Entry::due).thenComparing(Entry::id));
    private final NavigableSet<String> scheduled = new TreeSet<>(BY_BYTES);
    private final NavigableSet<String> failing = new TreeSet<>(BY_BYTES);

    void put(String id, MemberStore.Listing listing) {
        setDue(id, listing.due());
        var unusedScheduled = listing.scheduled() ? scheduled.add(id) : scheduled.remove(id);
        var unusedFailing = listing.failing() ? failing.add(id) : failing.remove(id);
    }

    List<String> take(Instant now, int limit, Instant until) {
        List<String> ids = byDue.stream()
                .takeWhile(entry -> !entry.due().isAfter(now))
                .limit(limit)
                .map(Entry::id)
                .toList();
        ids.forEach(id -> setDue(id, Optional.of(until)));
        return ids;
    }

    Optional<Instant> nextDue() {
        return byDue.stream().findFirst().map(Entry::due);
    }

    List<String> list(boolean failingOnes, String from, int limit) {
        // Not the view's own stream, which counts the whole view first.
        Iterator<String> ids = (failingOnes ? failing : scheduled).tailSet(from).iterator();
        List<String> page = new ArrayList<>();
        while (page.size() < limit && ids.hasNext()) {
            page.add(ids.next());
        }
        return page;
    }

    private void setDue(String id, Optional<Instant> due) {
        Optional.ofNullable(entries.remove(id)).ifPresent(byDue::remove);
        due.map(at -> new Entry(at, id)).ifPresent(entry -> {
            entries.put(id, entry);
            byDue.add(entry);
        });
    }
}
