package dev.singleinstance.internal.job;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Keeps a firing alive when its tick was neither run nor seen taken: the lock's holder may be dead, or one of our own
 * steps has an unknown outcome. It looks again until the lock has had time to expire, or a newer firing takes over.
 */
final class SecondLooks {

    private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    private final Timekeeper time;
    private final Duration patience;
    private final Records records;
    private final BiPredicate<JobRecord, Firing> isDue;
    private final AtomicInteger pending = new AtomicInteger();
    private final Map<Trigger, Firing> newest = new ConcurrentHashMap<>();

    SecondLooks(Timekeeper time, Duration ttl, Records records, BiPredicate<JobRecord, Firing> isDue) {
        this.time = time;
        this.patience = ttl.plus(LONGEST_PAUSE);
        this.records = records;
        this.isDue = isDue;
    }

    boolean arePending() {
        return pending.get() > 0;
    }

    /** Looks again after a pause that grows to a second. */
    void soon(Firing firing) {
        plan(firing, waited -> Collections.min(List.of(waited.plus(FIRST_PAUSE), LONGEST_PAUSE)), record -> true);
    }

    /**
     * For a lock that was busy while the record showed a run. If that run has just ended, the lock may have been somebody
     * else's. If it is going on, looks once more when its lock would have expired had its holder been dead; a run that
     * has ended properly by then really was in the tick's way.
     */
    void behind(Firing firing, RecordedRun seen) {
        plan(firing, waited -> FIRST_PAUSE, record -> {
            if (record.showsRunning(seen)) {
                plan(
                        firing,
                        patience::minus,
                        later -> later.newest()
                                .filter(seen::isSameAs)
                                .filter(run -> run.isRunning() || run.isAbandoned())
                                .isPresent());
            }
            return !record.showsRunning(seen);
        });
    }

    /** Looks once, over a new connection: the old one may have died without the store being down. */
    void once(Firing firing) {
        if (firing.trigger().repeats() && firing.failure().isEmpty()) {
            time.offloadAfter(FIRST_PAUSE, () -> look(firing, record -> true));
        }
    }

    private void plan(Firing firing, UnaryOperator<Duration> pauseAfter, Predicate<JobRecord> condition) {
        // A retry whose attempt was skipped rethrows its failure, and whoever retries decides what happens next.
        if (!firing.trigger().repeats() || firing.failure().isPresent()) {
            return;
        }
        if (!firing.isLookingAgain()) {
            newest.merge(firing.trigger(), firing, (old, fresh) -> isAfter(old, fresh) ? old : fresh);
        }
        Duration waited = firing.lookAgain(time.nanoTime());
        if (waited.compareTo(patience) < 0) {
            pending.incrementAndGet();
            time.offloadAfter(pauseAfter.apply(waited), () -> {
                try {
                    look(firing, condition);
                } finally {
                    pending.decrementAndGet();
                }
            });
        }
    }

    private void look(Firing firing, Predicate<JobRecord> condition) {
        // Two firings of one tick both go on: the record may hold either's write.
        Firing rival = firing.isLookingAgain() ? newest.getOrDefault(firing.trigger(), firing) : firing;
        if (firing.tick().isPresent() ? isAfter(rival, firing) : !rival.equals(firing)) {
            return;
        }
        try {
            JobRecord record = records.read();
            if (condition.test(record) && isDue.test(record, firing)) {
                firing.dispatch();
            }
        } catch (LockStoreException e) {
            if (firing.isLookingAgain()) {
                soon(firing);
            }
        }
    }

    private static boolean isAfter(Firing one, Firing other) {
        return one.tick().isPresent() && one.tick().get().isAfter(other.tick().orElseThrow());
    }
}
