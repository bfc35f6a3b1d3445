package dev.singleinstance.internal.job;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * Keeps a firing alive when its tick was neither run nor seen taken: the lock's holder may have died before it wrote
 * the tick, or one of our own steps has an unknown outcome. It looks again until the lock has had time to expire, or
 * its trigger has fired anew.
 */
final class SecondLooks {

    private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    private record Look(Firing firing, long since) {}

    private final Timekeeper time;
    private final Duration patience;
    private final Predicate<Firing> stillDue;
    private final Map<Trigger, Look> pending = new ConcurrentHashMap<>();

    SecondLooks(Timekeeper time, Duration ttl, Predicate<Firing> stillDue) {
        this.time = time;
        this.patience = ttl.plus(LONGEST_PAUSE);
        this.stillDue = stillDue;
    }

    boolean isLookingAt(Firing firing) {
        Look look = pending.get(firing.trigger());
        return look != null && look.firing().equals(firing);
    }

    void plan(Firing firing) {
        // A retry whose attempt was skipped rethrows its failure, and whoever retries decides what happens next.
        if (!firing.trigger().repeats() || firing.failure().isPresent()) {
            return;
        }
        Look look = pending.merge(
                firing.trigger(),
                new Look(firing, time.nanoTime()),
                (old, fresh) -> old.firing().equals(firing) || isNewer(old.firing(), firing) ? old : fresh);
        Duration waited = Duration.ofNanos(time.nanoTime() - look.since());
        if (look.firing().equals(firing) && waited.compareTo(patience) < 0) {
            Duration pause = Collections.min(List.of(waited.plus(FIRST_PAUSE), LONGEST_PAUSE));
            time.offloadAfter(pause, () -> look(firing));
        }
    }

    private void look(Firing firing) {
        if (!isLookingAt(firing)) {
            return;
        }
        try {
            if (stillDue.test(firing)) {
                firing.dispatch();
            }
        } catch (LockStoreException e) {
            plan(firing);
        }
    }

    private static boolean isNewer(Firing one, Firing other) {
        return one.tick().isPresent() && one.tick().get().isAfter(other.tick().orElseThrow());
    }
}
