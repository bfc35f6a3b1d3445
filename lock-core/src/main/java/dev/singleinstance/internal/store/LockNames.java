package dev.singleinstance.internal.store;

import java.util.List;
import java.util.Set;

/** The names of held locks, or of job records. They are incomplete if there were too many, or too many other keys to look through. */
public record LockNames(Set<String> names, boolean complete) {

    /** The keys of that job whose locks are among the names. */
    public List<String> keysOf(String job) {
        return names.stream()
                .map(JobId::parse)
                .filter(id -> id.job().equals(job))
                .flatMap(id -> id.key().stream())
                .sorted()
                .toList();
    }
}
