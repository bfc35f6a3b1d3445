package dev.singleinstance.internal.lease;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.RefusedException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Says once that the store fails, and once that it is back. */
final class OutageLog {

    static final String ACQUIRE = "acquire";

    private static final Log log = LogFactory.getLog(OutageLog.class);

    /** In a partial outage other calls go on succeeding, so they count as recovery only after this long. */
    private static final long QUIET_NANOS = Duration.ofSeconds(5).toNanos();

    /** When outages keep following each other this soon, one ends only after so long. A store at its limit then fills no log. */
    private static final long RELAPSE_NANOS = Duration.ofMinutes(1).toNanos();

    private record Failure(String operation, String name, boolean refused, long at) {}

    private final Timekeeper time;
    private volatile @Nullable Failure latest;
    private volatile int recoveries;
    private volatile boolean silenced;
    private volatile int relapses;
    private long recoveredAt;

    OutageLog(Timekeeper time) {
        this.time = time;
    }

    static Throwable root(Throwable failure) {
        return failure.getCause() == null ? failure : root(failure.getCause());
    }

    void silence() {
        silenced = true;
    }

    /** To be read before a call, and passed to {@link #failed}. */
    int recoveries() {
        return recoveries;
    }

    LockStoreException failed(String operation, String name, Throwable failure, int recoveriesBefore) {
        Throwable root = root(failure);
        String message = "Could not " + operation + " " + quote(name) + ": "
                + Objects.requireNonNullElse(root.getMessage(), root.toString());
        note(
                new Failure(operation, name, root instanceof RefusedException, time.nanoTime()),
                message,
                recoveriesBefore);
        return new LockStoreException(message, failure);
    }

    void answered(String operation, String name, @Nullable Object answer) {
        Failure failure = latest;
        if (failure == null || (relapses > 2 && time.nanoTime() - failure.at() < RELAPSE_NANOS)) {
            return;
        }
        boolean quiet = time.nanoTime() - failure.at() > QUIET_NANOS;
        boolean recovered = quiet || failure.name().equals(name);
        if (failure.refused()) {
            // A store that refuses writes still answers reads, and still says that a lock is busy.
            boolean declined = Boolean.FALSE.equals(answer)
                    || (operation.equals(ACQUIRE) && Optional.empty().equals(answer));
            recovered = !declined
                    && ((recovered && failure.operation().equals(operation)) || (quiet && operation.equals(ACQUIRE)));
        }
        if (recovered) {
            end(failure);
        }
    }

    /** Lines are queued under the monitor, here and in {@link #end}, so that they keep their order. */
    private synchronized void note(Failure failure, String message, int recoveriesBefore) {
        if (recoveriesBefore != recoveries) {
            // The call belongs to the outage that is over.
            return;
        }
        if (latest == null && !silenced) {
            relapses = recoveries > 0 && failure.at() - recoveredAt < RELAPSE_NANOS ? relapses + 1 : 0;
            time.log(() -> log.warn(
                    "The lock store is failing; until it recovers, no job starts and no lock is granted. " + message));
        }
        latest = failure;
    }

    private synchronized void end(Failure failure) {
        if (failure.equals(latest)) {
            latest = null;
            recoveries++;
            recoveredAt = time.nanoTime();
            time.log(() -> log.info("The lock store has recovered"));
        }
    }
}
