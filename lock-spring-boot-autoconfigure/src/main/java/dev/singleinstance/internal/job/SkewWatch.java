package dev.singleinstance.internal.job;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Judges a record that is far ahead of our clock. If peers keep moving it, our clock is slow and we must repeat nothing.
 * If it stands still, the clock that wrote it was wrong, and must not silence the job until its day comes.
 */
final class SkewWatch {

    private static final int FIRINGS_TO_SIT_OUT = 3;

    private record Standstill(String progress, Set<Object> firings) {}

    private final Map<Trigger, Standstill> standstills = new HashMap<>();

    /** Whether the record stood unchanged over three firings before this one. */
    synchronized boolean overrides(JobRecord record, Firing firing) {
        String progress = record.progress(firing.trigger());
        Standstill standstill = standstills.get(firing.trigger());
        if (standstill == null || !standstill.progress().equals(progress)) {
            standstill = new Standstill(progress, new HashSet<>());
            standstills.put(firing.trigger(), standstill);
        }
        if (standstill.firings().size() <= FIRINGS_TO_SIT_OUT) {
            // A backlog of firings for one tick counts once: no time passed in which a peer could have acted.
            standstill.firings().add(firing.tick().map(Object::toString).orElse(firing.id()));
        }
        return standstill.firings().size() > FIRINGS_TO_SIT_OUT;
    }
}
