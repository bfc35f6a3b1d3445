package com.example.billing.soak;

import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What one Redis process, from its empty start to its death, showed of the job. */
final class Life {

    private final Map<String, Run> runs = new LinkedHashMap<>();
    private Instant firstRecord = Instant.MAX;
    private Optional<Run> newest = Optional.empty();

    /** Takes note of a record with these runs, newest first. */
    Life saw(Instant now, List<Run> shown) {
        firstRecord = now.isBefore(firstRecord) ? now : firstRecord;
        newest = shown.stream().findFirst();
        shown.forEach(run -> runs.put(run.id(), run));
        return this;
    }

    /** Each run as it was last seen. */
    Collection<Run> runs() {
        return runs.values();
    }

    Optional<Run> newest() {
        return newest;
    }

    boolean showed(LocalDate night) {
        return runs().stream().anyMatch(run -> run.night().equals(night));
    }

    boolean wentPast(LocalDate night) {
        return runs().stream().anyMatch(run -> run.night().isAfter(night));
    }

    boolean hadNoRecordAt(Instant instant) {
        return instant.isBefore(firstRecord);
    }
}
